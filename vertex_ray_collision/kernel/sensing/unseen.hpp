// Finds the voxels seen earlier that a frame does not show.
#pragma once

#include "voxel_set.hpp"

namespace vrc::VRC_ISA {

// A brick that `shift` takes off the grid may be mistaken for another, but is dropped anyway.
[[gnu::flatten]] inline std::vector<Voxel> lacking_in(const VoxelSet& seen,
                                                      const VoxelMemory& before,
                                                      const Vec3& shift) {
  const auto steps = [&](int axis) { return uint32_t(int64_t(shift[axis])); };
  const Place by{steps(0), steps(1), steps(2)};
  std::vector<uint64_t> shown(before.bricks.size());
  for (size_t first = 0; first < shown.size(); first += kBatchSize) {
    const VoxelKeys keys(std::min(kBatchSize, shown.size() - first), [&](size_t i) {
      const Place& place = before.bricks[first + i];
      return Place{place[0] + by[0], place[1] + by[1], place[2] + by[2]};
    });
    for (size_t i = 0; i < keys.size; ++i) shown[first + i] = seen.voxels_around(keys, i);
  }
  std::vector<Voxel> result;
  result.reserve(before.voxels.size());
  for (size_t first = 0; first < before.voxels.size(); first += kBatchSize) {
    const size_t size = std::min(kBatchSize, before.voxels.size() - first);
    uint64_t lacking = points_where(size, [&](size_t i) {
      const uint32_t address = before.addresses[first + i];
      return ~shown[address / 64] >> address % 64 & 1;
    });
    while (lacking)
      if (const Voxel& voxel = before.voxels[first + pop_point(lacking)]; !voxel.guessed)
        result.push_back(voxel);
  }
  return result;
}

// The grid follows the sensor. What it leaves behind is a million voxels away.
inline std::vector<Voxel> shifted(const std::vector<Voxel>& before, const Vec3& shift) {
  std::vector<Voxel> voxels;
  voxels.reserve(before.size());
  for (const Voxel& voxel : before) {
    const Vec3 place = Vec3{double(voxel.x), double(voxel.y), double(voxel.z)} + shift;
    if (largest(place) >= Grid::kSize || largest(place * -1) > 0) continue;
    voxels.push_back({uint32_t(place.x), uint32_t(place.y), uint32_t(place.z), voxel.held,
                      voxel.robot_moved, voxel.guessed, voxel.age, voxel.ray});
  }
  return voxels;
}

// The voxels of `before` that are not in `seen`, moved to its grid.
inline std::vector<Voxel> unseen(const VoxelMemory& before, const VoxelSet& seen,
                                 const Grid& grid) {
  const Vec3 shift = before.grid.corner - grid.corner;
  std::vector<Voxel> voxels = lacking_in(seen, before, shift);
  if (largest(abs(shift)) == 0) return voxels;
  return shifted(voxels, shift);
}

}  // namespace vrc::VRC_ISA
