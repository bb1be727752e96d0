// Codes along a Morton curve, which keeps neighbours in space close together in a sorted list.
#pragma once

#include <utility>

#include "large_vector.hpp"

namespace vrc {

constexpr int kMortonBits = 10;  // per axis
constexpr uint32_t kMortonCells = 1u << kMortonBits;

// Puts two zeros before each bit.
constexpr uint32_t spread_bits(uint32_t bits) {
  bits = (bits | bits << 16) & 0x030000ff;
  bits = (bits | bits << 8) & 0x0300f00f;
  bits = (bits | bits << 4) & 0x030c30c3;
  return (bits | bits << 2) & 0x09249249;
}

// An item's place on the curve.
struct MortonKey {
  uint32_t code, index;
};

// A radix sort. Equal codes keep their order.
inline void sort_by_code(MortonKey* begin, MortonKey* end) {
  std::vector<MortonKey> spare;
  reserve_large(spare, size_t(end - begin));
  spare.assign(begin, end);
  const auto digit_of = [](const MortonKey& key, int digit) {
    return key.code >> digit * kMortonBits & (kMortonCells - 1);
  };
  uint32_t starts[3][kMortonCells] = {};
  for (const MortonKey& key : spare)
    for (int digit = 0; digit < 3; ++digit) ++starts[digit][digit_of(key, digit)];
  MortonKey *from = spare.data(), *to = begin;
  for (int digit = 0; digit < 3; ++digit) {
    uint32_t total = 0;
    for (uint32_t& start : starts[digit]) total += std::exchange(start, total);
    for (const MortonKey* key = from; key != from + spare.size(); ++key)
      to[starts[digit][digit_of(*key, digit)]++] = *key;
    std::swap(from, to);
  }
}

}  // namespace vrc
