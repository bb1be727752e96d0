// An array whose copies share storage until one of them is written to (path copying: Driscoll,
// Sarnak, Sleator and Tarjan, "Making data structures persistent", 1989).
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "aligned.hpp"

namespace vrc {

// The object behind `pointer`, ready to be changed: made if missing, and copied first if shared.
template <class T>
T& unshared(std::shared_ptr<T>& pointer) {
  if (!pointer) {
    pointer = make_aligned<T>();
  } else if (pointer.use_count() > 1) {
    pointer = make_aligned<T>(*pointer);
  }
  // Another thread may only just have let go of it; its reads come before our writes.
  std::atomic_thread_fence(std::memory_order_acquire);
  return *pointer;
}

// Items lie in chunks, and chunks in pages. A write copies at most one of each.
template <class Item>
class SharedArray {
 public:
  // One past the last index that was written to.
  size_t size() const { return size_; }

  const Item& operator[](size_t index) const {
    return (*(*pages_[index / kPerPage])[index / kChunk % kPage])[index % kChunk];
  }

  // Grows the array with default items if need be.
  Item& edit(size_t index) {
    for (; size_ <= index; ++size_) {
      if (size_ % kPerPage == 0) pages_.emplace_back();
      if (size_ % kChunk == 0) chunk_to_edit(size_);
    }
    return chunk_to_edit(index)[index % kChunk];
  }

  // Calls visit(index) for at least those indices, valid in both arrays, whose items differ.
  template <class Visit>
  void for_each_not_shared_with(const SharedArray& other, Visit visit) const {
    const size_t end = std::min(size_, other.size_);
    for (size_t index = 0; index < end;) {
      if (pages_[index / kPerPage] == other.pages_[index / kPerPage]) {
        index += kPerPage;
      } else if (&(*this)[index] == &other[index]) {
        index += kChunk;
      } else {
        visit(index++);
      }
    }
  }

 private:
  static constexpr size_t kChunk = 16, kPage = 32, kPerPage = kChunk * kPage;
  using Chunk = std::array<Item, kChunk>;
  using Page = std::array<std::shared_ptr<Chunk>, kPage>;

  Chunk& chunk_to_edit(size_t index) {
    Page& page = unshared(pages_[index / kPerPage]);
    return unshared(page[index / kChunk % kPage]);
  }

  std::vector<std::shared_ptr<Page>> pages_;
  size_t size_ = 0;
};

}  // namespace vrc
