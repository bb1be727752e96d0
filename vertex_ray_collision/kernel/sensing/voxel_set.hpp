// A set of voxels: a hash table of bricks, with a bit for each of a brick's 64 voxels. It is small
// enough to stay in the processor's cache, which a table of single voxels is not.
#pragma once

#include "point_batch.hpp"

namespace vrc::VRC_ISA {

// The bricks of a batch of voxels, and their bits in them. The bits follow a Morton curve, so that
// those in a row are voxels close together.
struct VoxelKeys {
  static constexpr int kAxisBits = Grid::kBits - Grid::kBrickBits;

  // place_at(i) gives x, y and z.
  template <class PlaceAt>
  [[gnu::flatten]] VoxelKeys(size_t count, PlaceAt place_at) : size(count) {
    const auto spread = [](uint32_t place) {
      const uint32_t index = place >> Grid::kVoxelBits;
      return (index & 1) | (index & 2) << 2;
    };
    for (size_t i = 0; i < count; ++i) {
      const Place p = place_at(i);
      brick[i] = uint64_t(p[0] >> Grid::kBrickBits) << 2 * kAxisBits |
                 uint64_t(p[1] >> Grid::kBrickBits) << kAxisBits | p[2] >> Grid::kBrickBits;
      bit[i] = spread(p[0]) | spread(p[1]) << 1 | spread(p[2]) << 2;
    }
  }

  static VoxelKeys of(const std::vector<Voxel>& voxels, size_t first) {
    return {std::min(PointBatch::kSize, voxels.size() - first), [&](size_t i) {
              const Voxel& voxel = voxels[first + i];
              return Place{voxel.x, voxel.y, voxel.z};
            }};
  }

  size_t size;
  uint64_t brick[PointBatch::kSize];
  uint32_t bit[PointBatch::kSize];
};

// It works on whole batches, with a bit for each of a batch's voxels. All reading comes before any
// writing, so that the processor can overlap the look-ups.
class VoxelSet {
 public:
  // Keeps about as much room as was last needed.
  void clear() { make_room(std::exchange(size_, 0)); }

  size_t brick_count() const { return size_; }

  // Adds the bricks of the voxels `wanted`, and gives each one's number, in the order of adding.
  [[gnu::flatten]] void add_bricks(const VoxelKeys& keys, uint64_t wanted, uint32_t* numbers) {
    if (size_ + keys.size >= bricks_.size()) make_room(size_ + keys.size);
    for (uint64_t missing = wanted & ~at_home(keys, numbers); missing;) {
      const size_t i = pop_point(missing);
      uint32_t& slot = slots_[slot_of(keys.brick[i])];
      if (slot == kEmpty) {
        slot = size_++;
        bricks_[slot] = {keys.brick[i], 0};
      }
      numbers[i] = slot;
    }
  }

  // Adds the voxels `wanted`, and returns those that were new. Their addresses, as in VoxelMemory,
  // are appended.
  [[gnu::flatten]] uint64_t add(const VoxelKeys& keys, uint64_t wanted,
                                std::vector<uint32_t>& addresses) {
    uint32_t numbers[PointBatch::kSize], fresh[PointBatch::kSize];
    add_bricks(keys, wanted, numbers);
    uint64_t added = 0;
    size_t count = 0;
    while (wanted) {
      const size_t i = pop_point(wanted);
      uint64_t& voxels = bricks_[numbers[i]].voxels;
      const uint64_t is_new = ~voxels >> keys.bit[i] & 1;
      voxels |= uint64_t(1) << keys.bit[i];
      added |= is_new << i;
      fresh[count] = 64 * numbers[i] + keys.bit[i];
      count += is_new;
    }
    addresses.insert(addresses.end(), fresh, fresh + count);
    return added;
  }

  // Gives the voxels that the set has in each key's brick.
  [[gnu::flatten]] void find_bricks(const VoxelKeys& keys, uint64_t* voxels) const {
    uint32_t numbers[PointBatch::kSize];
    uint64_t away = PointBatch::first(keys.size) & ~at_home(keys, numbers);
    for (size_t i = 0; i < keys.size; ++i) voxels[i] = bricks_[numbers[i]].voxels;
    while (away) {
      const size_t i = pop_point(away);
      const uint32_t slot = slots_[slot_of(keys.brick[i])];
      voxels[i] = slot == kEmpty ? 0 : bricks_[slot].voxels;
    }
  }

  // The lowest corner of each brick.
  std::vector<Place> corners() const {
    std::vector<Place> places(size_);
    for (uint32_t i = 0; i < size_; ++i)
      for (int axis = 0; axis < 3; ++axis) {
        const uint64_t shifted = bricks_[i].key >> (2 - axis) * VoxelKeys::kAxisBits;
        places[i][axis] = uint32_t(shifted << Grid::kBrickBits & (Grid::kSize - 1));
      }
    return places;
  }

  // A ball around each voxel of a memory that holds just this set.
  [[gnu::flatten]] std::shared_ptr<Shape> to_cloud(const VoxelMemory& memory) const {
    const Grid& grid = memory.grid;
    const double voxel = grid.step * (1 << Grid::kVoxelBits);
    Vec3 within[64];
    for (int bit = 0; bit < 64; ++bit) {
      const auto along = [bit](int axis) { return (bit >> axis & 1) + (bit >> (axis + 2) & 2); };
      within[bit] = Vec3{along(0) + 0.5, along(1) + 0.5, along(2) + 0.5} * voxel;
    }
    std::vector<Vec3> centers;
    std::vector<uint32_t> cluster_ends;
    centers.reserve(memory.voxels.size());
    cluster_ends.reserve(size_);
    for (uint32_t i = 0; i < size_; ++i) {
      const Place& place = memory.bricks[i];
      const Vec3 corner =
          (grid.corner + Vec3{double(place[0]), double(place[1]), double(place[2])}) * grid.step;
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

  // The slot that holds a brick, or the empty one where it belongs.
  size_t slot_of(uint64_t key) const {
    size_t slot = home_of(key);
    while (slots_[slot] != kEmpty && bricks_[slots_[slot]].key != key)
      slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  // Returns the voxels whose brick is in its first slot, as most are, and gives those numbers.
  uint64_t at_home(const VoxelKeys& keys, uint32_t* numbers) const {
    uint64_t found = 0;
    for (size_t i = 0; i < keys.size; ++i)
      numbers[i] = std::min(slots_[home_of(keys.brick[i])], size_);
    for (size_t i = 0; i < keys.size; ++i)
      found |= uint64_t((numbers[i] < size_) & (bricks_[numbers[i]].key == keys.brick[i])) << i;
    return found;
  }

  // At most half of the slots are in use.
  void make_room(size_t count) {
    int bits = 12;
    while (size_t(1) << bits <= 2 * count) ++bits;
    shift_ = 64 - bits;
    slots_.assign(size_t(1) << bits, kEmpty);
    bricks_.resize(slots_.size() / 2);
    for (uint32_t i = 0; i < size_; ++i) slots_[slot_of(bricks_[i].key)] = i;
  }

  uint32_t size_ = 0;
  int shift_ = 0;
  std::vector<Brick> bricks_;
  std::vector<uint32_t> slots_;
};

}  // namespace vrc::VRC_ISA
