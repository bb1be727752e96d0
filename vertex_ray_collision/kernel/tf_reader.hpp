// Reads tf2_msgs/TFMessage in plain CDR. Where a transform lies depends on the lengths of all names
// before it, so this loop cannot be done on arrays.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tf_math.hpp"

namespace vrc {

// Reads either byte order, and throws InputError rather than pass the end.
class CdrReader {
 public:
  explicit CdrReader(std::string_view message) {
    if (message.size() < 2 || message[0] != 0 || (message[1] != 0 && message[1] != 1))
      throw InputError("the message is not in plain CDR encoding");
    swapped_ = (message[1] == 1) != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    body_ = message.substr(std::min(kHeaderSize, message.size()));
  }

  template <class Number>
  Number number() {
    char bytes[sizeof(Number)];
    std::memcpy(bytes, take(sizeof bytes, sizeof bytes), sizeof bytes);
    if (swapped_) std::reverse(bytes, bytes + sizeof bytes);
    Number value;
    std::memcpy(&value, bytes, sizeof bytes);
    return value;
  }

  std::string_view string() {
    const size_t size = number<uint32_t>();
    std::string_view text(take(size, 1), size);
    while (!text.empty() && text.back() == 0) text.remove_suffix(1);
    return text;
  }

 private:
  static constexpr size_t kHeaderSize = 4;

  const char* take(size_t size, size_t alignment) {
    const size_t start = (offset_ + alignment - 1) / alignment * alignment;
    if (start > body_.size() || size > body_.size() - start)
      throw InputError("the message ends early");
    offset_ = start + size;
    return body_.data() + start;
  }

  std::string_view body_;
  size_t offset_ = 0;
  bool swapped_;
};

struct TfRow {
  int64_t stamp;           // nanoseconds
  uint32_t parent, child;  // the names' numbers
  TfValues values;
};

// Numbers the frames' names in the order in which it meets them, each without its leading slash.
class TfReader {
 public:
  std::vector<TfRow> read(std::string_view message) {
    CdrReader reader(message);
    std::vector<TfRow> rows;
    for (uint32_t left = reader.number<uint32_t>(); left > 0; --left) {
      TfRow& row = rows.emplace_back();
      row.stamp = reader.number<int32_t>() * int64_t{1'000'000'000};
      row.stamp += reader.number<uint32_t>();
      row.parent = number_of(reader.string());
      row.child = number_of(reader.string());
      for (double& value : row.values) value = reader.number<double>();
    }
    return rows;
  }

  const std::deque<std::string>& names() const { return names_; }

 private:
  uint32_t number_of(std::string_view name) {
    if (!name.empty() && name.front() == '/') name.remove_prefix(1);
    if (const auto known = numbers_.find(name); known != numbers_.end()) return known->second;
    const auto number = uint32_t(names_.size());
    numbers_.emplace(names_.emplace_back(name), number);
    return number;
  }

  std::deque<std::string> names_;  // never moves its items, which `numbers_` points into
  std::unordered_map<std::string_view, uint32_t> numbers_;
};

}  // namespace vrc
