// Allocates SIMD-aligned objects from plain blocks. glibc's own aligned allocation bypasses its
// per-thread cache, and is slow for the many small nodes of a tree.
#pragma once

#include <cstdint>
#include <memory>

namespace vrc {

// The byte before each object says how far back its block starts.
template <class T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <class Other>
  AlignedAllocator(const AlignedAllocator<Other>&) {}

  T* allocate(size_t count) {
    static_assert(alignof(T) < 256);
    auto* block = static_cast<uint8_t*>(::operator new(count * sizeof(T) + alignof(T)));
    const auto offset = uint8_t(alignof(T) - reinterpret_cast<uintptr_t>(block) % alignof(T));
    block[offset - 1] = offset;
    return reinterpret_cast<T*>(block + offset);
  }
  void deallocate(T* object, size_t) {
    auto* start = reinterpret_cast<uint8_t*>(object);
    ::operator delete(start - start[-1]);
  }

  bool operator==(const AlignedAllocator&) const { return true; }
  bool operator!=(const AlignedAllocator&) const { return false; }
};

template <class T, class... Arguments>
std::shared_ptr<T> make_aligned(const Arguments&... arguments) {
  return std::allocate_shared<T>(AlignedAllocator<T>(), arguments...);
}

}  // namespace vrc
