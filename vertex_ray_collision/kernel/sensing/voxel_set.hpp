// A set of voxels: a hash table of bricks, with a bit for each of a brick's 64 voxels. It is small
// enough to stay in the processor's cache, which a table of single voxels is not.
#pragma once

#include "../query/simd.hpp"

namespace vrc::VRC_ISA {

struct VoxelKey {
  static constexpr int kAxisBits = Grid::kBits - Grid::kBrickBits;

  VoxelKey() = default;
  VoxelKey(uint32_t x, uint32_t y, uint32_t z)
      : brick(uint64_t(x >> Grid::kBrickBits) << 2 * kAxisBits |
              uint64_t(y >> Grid::kBrickBits) << kAxisBits | z >> Grid::kBrickBits),
        bit(spread(x) | spread(y) << 1 | spread(z) << 2) {}
  explicit VoxelKey(const Voxel& voxel) : VoxelKey(voxel.x, voxel.y, voxel.z) {}

  uint64_t brick;
  uint32_t bit;  // along a Morton curve, so that bits in a row are voxels close together

 private:
  static uint32_t spread(uint32_t place) {
    const uint32_t index = place >> Grid::kVoxelBits;
    return (index & 1) | (index & 2) << 2;
  }
};

class VoxelSet {
 public:
  // Keeps about as much room as was last needed.
  void clear() { make_room(std::exchange(size_, 0)); }

  // Must precede the next `count` insertions.
  void reserve(size_t count) {
    if (size_ + count >= bricks_.size()) make_room(size_ + count);
  }

  size_t brick_count() const { return size_; }

  // A brick's number, counted in the order of insertion. Whether the brick is new cannot be
  // predicted, so a new one is written in any case, and no branch depends on it.
  uint32_t insert_brick(uint64_t key) {
    bricks_[size_] = {key, 0};
    const size_t slot = slot_of(key);
    const uint32_t index = slots_[slot] = std::min(slots_[slot], size_);
    size_ += index == size_;
    return index;
  }

  // Returns whether the voxel is new.
  bool insert(VoxelKey key) {
    uint64_t& voxels = bricks_[insert_brick(key.brick)].voxels;
    const bool is_new = !(voxels >> key.bit & 1);
    voxels |= uint64_t(1) << key.bit;
    return is_new;
  }

  bool contains(VoxelKey key) {
    bricks_[size_] = {key.brick, 0};
    return bricks_[std::min(slots_[slot_of(key.brick)], size_)].voxels >> key.bit & 1;
  }

  // A ball around each of the `count` voxels.
  std::shared_ptr<Shape> to_cloud(const Grid& grid, size_t count) const {
    const double voxel = grid.step * (1 << Grid::kVoxelBits);
    Vec3 within[64];
    for (int bit = 0; bit < 64; ++bit) {
      const auto along = [bit](int axis) { return (bit >> axis & 1) + (bit >> (axis + 2) & 2); };
      within[bit] = Vec3{along(0) + 0.5, along(1) + 0.5, along(2) + 0.5} * voxel;
    }
    std::vector<Vec3> centers;
    std::vector<uint32_t> cluster_ends;
    centers.reserve(count);
    cluster_ends.reserve(size_);
    for (uint32_t i = 0; i < size_; ++i) {
      const auto along = [&](int axis) {
        const uint64_t shifted = bricks_[i].key >> (2 - axis) * VoxelKey::kAxisBits;
        return double(int32_t(shifted << Grid::kBrickBits & (Grid::kSize - 1)));
      };
      const Vec3 corner = (grid.corner + Vec3{along(0), along(1), along(2)}) * grid.step;
      for (uint64_t bits = bricks_[i].voxels; bits; bits &= bits - 1)
        centers.push_back(corner + within[__builtin_ctzll(bits)]);
      cluster_ends.push_back(uint32_t(centers.size()));
    }
    return std::make_shared<Shape>(std::move(centers), kHalfDiagonal * voxel, cluster_ends);
  }

 private:
  static constexpr uint32_t kEmpty = ~0u;

  struct Brick {
    uint64_t key, voxels;
  };

  size_t home_of(uint64_t key) const {
    return (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> shift_;  // Fibonacci hashing
  }

  // The key must stand in bricks_[size_], so that an empty slot matches too.
  size_t slot_of(uint64_t key) const {
    size_t slot = home_of(key);
    while (bricks_[std::min(slots_[slot], size_)].key != key)
      slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  // At most a quarter of the slots are in use.
  void make_room(size_t count) {
    int bits = 12;
    while (size_t(1) << bits <= 4 * count) ++bits;
    shift_ = 64 - bits;
    slots_.assign(size_t(1) << bits, kEmpty);
    bricks_.resize(slots_.size() / 4);
    for (uint32_t i = 0; i < size_; ++i) {
      size_t slot = home_of(bricks_[i].key);
      while (slots_[slot] != kEmpty) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = i;
    }
  }

  uint32_t size_ = 0;
  int shift_ = 0;
  std::vector<Brick> bricks_;
  std::vector<uint32_t> slots_;
};

}  // namespace vrc::VRC_ISA
