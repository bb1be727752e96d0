// Union-find in which each member also knows whether it is flipped relative to its root.
#pragma once

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace vrc {

class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : parent_(size), flipped_(size), rank_(size) {
    std::iota(parent_.begin(), parent_.end(), 0u);
  }

  uint32_t root(uint32_t i) {
    const uint32_t up = parent_[i];
    if (parent_[up] == up) return up;
    parent_[i] = root(up);
    flipped_[i] ^= flipped_[up];
    return parent_[i];
  }

  bool flipped(uint32_t i) {
    root(i);  // brings the flag up to date
    return flipped_[i];
  }

  void join(uint32_t a, uint32_t b, bool opposite = false) {
    uint32_t top = root(a), below = root(b);
    if (top == below) return;
    if (rank_[top] < rank_[below]) std::swap(top, below);
    flipped_[below] = uint8_t(flipped_[a] ^ flipped_[b] ^ opposite);
    parent_[below] = top;
    rank_[top] += rank_[top] == rank_[below];
  }

 private:
  std::vector<uint32_t> parent_;
  std::vector<uint8_t> flipped_, rank_;
};

}  // namespace vrc
