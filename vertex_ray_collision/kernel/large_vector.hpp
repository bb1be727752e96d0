// Room for vectors of many megabytes.
#pragma once

#include <cstdint>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace vrc {

// Like reserve, but asks for huge pages, as NumPy does. Such a block comes fresh from the system,
// and a page fault for every 4 kB costs more than filling it.
template <class Item>
void reserve_large(std::vector<Item>& items, size_t count) {
  items.reserve(count);
#ifdef MADV_HUGEPAGE
  constexpr uintptr_t kHugePage = 2 << 20;
  const auto start = reinterpret_cast<uintptr_t>(items.data());
  const uintptr_t first = (start + kHugePage - 1) / kHugePage * kHugePage;
  const uintptr_t last = (start + count * sizeof(Item)) / kHugePage * kHugePage;
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);
#endif
}

template <class Item>
std::vector<Item> large_vector(size_t count, const Item& value = {}) {
  std::vector<Item> items;
  reserve_large(items, count);
  items.resize(count, value);
  return items;
}

}  // namespace vrc
