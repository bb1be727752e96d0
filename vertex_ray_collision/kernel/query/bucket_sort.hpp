// A bucket sort. Comparisons alone would mispredict half of their branches.
#pragma once

#include "simd.hpp"

namespace vrc::VRC_ISA {

// Sorts by key_of(item), which is finite. Equal items keep their order.
template <class Item, class KeyOf>
inline void bucket_sort(std::vector<Item>& items, KeyOf key_of) {
  const size_t count = items.size();
  if (count < 2) return;
  double low = kInfinity, high = -kInfinity;
  for (const Item& item : items) {
    low = min(low, key_of(item));
    high = max(high, key_of(item));
  }
  const double scale = double(count) / (high - low + kTouch);
  const auto bucket_of = [&](const Item& item) {
    return uint32_t(min((key_of(item) - low) * scale, double(count)));
  };
  std::vector<uint32_t> ends(count + 2);
  for (const Item& item : items) ++ends[bucket_of(item) + 1];
  for (size_t i = 1; i < ends.size(); ++i) ends[i] += ends[i - 1];
  std::vector<std::pair<double, uint32_t>> order(count);
  for (uint32_t i = 0; i < count; ++i) order[ends[bucket_of(items[i])]++] = {key_of(items[i]), i};
  for (uint32_t bucket = 0, begin = 0; begin < count; begin = ends[bucket++])
    if (ends[bucket] - begin > 1) std::sort(order.begin() + begin, order.begin() + ends[bucket]);
  std::vector<Item> sorted;
  sorted.reserve(count);
  for (const auto& [key, index] : order) sorted.push_back(items[index]);
  items.swap(sorted);
}

}  // namespace vrc::VRC_ISA
