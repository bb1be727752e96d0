// From a batch of points to their voxels in the grid.
#pragma once

#include "point_batch.hpp"

namespace vrc::VRC_ISA {

// The places in the grid of a batch of points. These are worked out in double precision, so that
// each point lies in the voxel that it is given.
struct Places {
  // steps_at(i) gives a point in the grid's steps, as `Grid::places_from` does.
  template <class StepsAt>
  [[gnu::flatten]] Places(size_t count, StepsAt steps_at) : size(count) {
    // From 2^29 on, a double's bits are the place with 23 more after the point. Unlike a cast,
    // reading those is defined for any number, also NaN.
    constexpr int kFractionBits = 52 - Grid::kBits;
    const auto whole = [](double steps) {
      const double raised = steps + Grid::kSize;
      uint64_t bits;
      std::memcpy(&bits, &raised, sizeof(bits));
      return uint32_t(bits >> kFractionBits) % Grid::kSize;
    };
    for (size_t i = 0; i < count; ++i) {
      const Vec3 place = steps_at(i);
      x[i] = whole(place.x);
      y[i] = whole(place.y);
      z[i] = whole(place.z);
    }
  }

  Places(const std::vector<Voxel>& voxels, size_t first)
      : size(std::min(kBatchSize, voxels.size() - first)) {
    for (size_t i = 0; i < size; ++i) {
      const Voxel& voxel = voxels[first + i];
      x[i] = voxel.x;
      y[i] = voxel.y;
      z[i] = voxel.z;
    }
  }

  explicit Places(const Vec3& steps) : Places(1, [&](size_t) { return steps; }) {}

  Place operator[](size_t i) const { return {x[i], y[i], z[i]}; }

  size_t size;
  uint32_t x[kBatchSize], y[kBatchSize], z[kBatchSize];
};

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
      const uint32_t x = p[0] >> Grid::kBrickBits, y = p[1] >> Grid::kBrickBits,
                     z = p[2] >> Grid::kBrickBits;
      brick[i] = uint64_t(x) << 2 * kAxisBits | uint64_t(y) << kAxisBits | z;
      hash[i] = hash_of(x, y, z);
      bit[i] = spread(p[0]) | spread(p[1]) << 1 | spread(p[2]) << 2;
    }
  }

  explicit VoxelKeys(const Places& places)
      : VoxelKeys(places.size, [&](size_t i) { return places[i]; }) {}

  // Its high bits are the well mixed ones.
  static uint32_t hash_of(uint32_t x, uint32_t y, uint32_t z) {
    const uint32_t sum = x * 0xd1b54a33 + y * 0xabc98389 + z * 0x8cb92ba7;
    return (sum ^ sum >> 15) * 0x9e3779b1;
  }

  size_t size;
  uint64_t brick[kBatchSize];
  uint32_t hash[kBatchSize], bit[kBatchSize];
};

}  // namespace vrc::VRC_ISA
