// A set of voxels: a hash table of bricks, with a bit for each of a brick's 64 voxels. It is small
// enough to stay in the processor's cache, which a table of single voxels is not.
#pragma once

#include "voxel_keys.hpp"

namespace vrc::VRC_ISA {

// Four voxels along each axis, with a bit for each.
struct Brick {
  // Among the grid's bricks.
  uint32_t index(int axis) const {
    return uint32_t(key >> (2 - axis) * VoxelKeys::kAxisBits) % (1 << VoxelKeys::kAxisBits);
  }

  Place corner() const {
    constexpr int kBits = Grid::kBrickBits;
    return {index(0) << kBits, index(1) << kBits, index(2) << kBits};
  }

  // From the corner to the centre of each voxel.
  static std::array<Vec3, 64> offsets(double voxel) {
    std::array<Vec3, 64> all;
    for (int bit = 0; bit < 64; ++bit) {
      const auto along = [bit](int axis) { return (bit >> axis & 1) + (bit >> (axis + 2) & 2); };
      all[bit] = Vec3{along(0) + 0.5, along(1) + 0.5, along(2) + 0.5} * voxel;
    }
    return all;
  }

  uint64_t key = ~uint64_t(0), voxels = 0;
};

// It works on whole batches, with a bit for each of a batch's voxels. Its bricks are numbered in
// the order of adding, and a voxel's address is 64 times that number plus its bit.
class VoxelSet {
 public:
  using Addresses = std::array<uint32_t, kBatchSize>;

  VoxelSet() { make_room(0); }

  // Keeps about as much room as was last needed.
  void clear() {
    bricks_.clear();
    make_room(std::exchange(size_, 0));
  }

  size_t brick_count() const { return size_; }
  Brick* begin() { return bricks_.data(); }
  Brick* end() { return bricks_.data() + size_; }
  const Brick* begin() const { return bricks_.data(); }
  const Brick* end() const { return bricks_.data() + size_; }

  // Adds the voxels `wanted` and gives their addresses. Returns those that were new. All reading
  // comes before any writing, so that the processor can overlap the look-ups.
  [[gnu::flatten]] uint64_t add(const VoxelKeys& keys, uint64_t wanted, Addresses& addresses) {
    if (size_ + keys.size >= bricks_.size()) make_room(size_ + keys.size);
    Brick* const bricks = bricks_.data();
    const uint32_t* const slots = slots_.data();
    const int shift = shift_;
    // Most bricks are in their first slot, and most voxels are repeats.
    for (size_t i = 0; i < keys.size; ++i)
      addresses[i] = 64 * slots[keys.hash[i] >> shift] + keys.bit[i];
    uint64_t at_home = 0, set = 0;
    for (size_t i = keys.size; i--;) {
      const Brick& brick = bricks[addresses[i] / 64];
      at_home = 2 * at_home + (brick.key == keys.brick[i]);
      set = 2 * set + (brick.voxels >> addresses[i] % 64 & 1);
    }
    for (uint64_t away = wanted & ~at_home; away;) {
      const size_t i = pop_point(away);
      uint32_t& number = slots_[slot_of(keys.brick[i], keys.hash[i])];
      if (number == none()) bricks[number = size_++].key = keys.brick[i];
      addresses[i] = 64 * number + keys.bit[i];
    }
    uint64_t added = 0;
    for (wanted &= ~(at_home & set); wanted;) {
      const size_t i = pop_point(wanted);
      uint64_t& voxels = bricks[addresses[i] / 64].voxels;
      added |= (~voxels >> addresses[i] % 64 & 1) << i;
      voxels |= uint64_t(1) << addresses[i] % 64;
    }
    return added;
  }

  // The voxels that it has in a key's brick.
  uint64_t voxels_around(const VoxelKeys& keys, size_t i) const {
    return bricks_[slots_[slot_of(keys.brick[i], keys.hash[i])]].voxels;
  }

 private:
  // What an empty slot holds: the last brick, which stays without voxels.
  uint32_t none() const { return uint32_t(bricks_.size() - 1); }

  // The slot that holds a brick, or the empty one where it belongs.
  size_t slot_of(uint64_t key, uint32_t hash) const {
    size_t slot = hash >> shift_;
    while (bricks_[slots_[slot]].key != key && slots_[slot] != none())
      slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  [[gnu::noinline]] void make_room(size_t count) {
    constexpr size_t kSlotsPerBrick = 4;
    int bits = 12;
    while (size_t(1) << bits <= kSlotsPerBrick * count) ++bits;
    shift_ = 32 - bits;
    bricks_.resize((size_t(1) << bits) / kSlotsPerBrick);
    slots_.assign(size_t(1) << bits, none());
    for (uint32_t number = 0; number < size_; ++number) {
      const Brick& brick = bricks_[number];
      const uint32_t hash = VoxelKeys::hash_of(brick.index(0), brick.index(1), brick.index(2));
      slots_[slot_of(brick.key, hash)] = number;
    }
  }

  uint32_t size_ = 0;
  int shift_ = 0;
  std::vector<Brick> bricks_;
  std::vector<uint32_t> slots_;
};

}  // namespace vrc::VRC_ISA
