// Makes a cloud of a set of voxels. Those of a brick lie close together, so they are cut into the
// tree's leaves as they come.
#pragma once

#include <array>

#include "voxel_set.hpp"

namespace vrc::VRC_ISA {

// Around the centres of a brick's voxels, in voxels from its corner. It must have some.
inline Box bounds_within(const Brick& brick) {
  const auto along = [&](int axis) {
    constexpr uint64_t kOdd[] = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0};
    constexpr uint64_t kUpper[] = {0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000};
    const uint64_t lower = brick.voxels & ~kUpper[axis], upper = brick.voxels & kUpper[axis];
    const int low = 2 * !lower + !((lower ? lower : upper) & ~kOdd[axis]);
    const int high = 2 * !!upper + !!((upper ? upper : lower) & kOdd[axis]);
    return std::array{low + 0.5, high + 0.5};
  };
  const auto x = along(0), y = along(1), z = along(2);
  return {{x[0], y[0], z[0]}, {x[1], y[1], z[1]}};
}

// Fills ready leaves of a known size.
class LeafWriter {
 public:
  LeafWriter(size_t point_count, size_t leaf_count) {
    ready_.points.resize(point_count + kWidth);  // each leaf writes eight
    ready_.leaves.resize(leaf_count);
    ready_.boxes.resize(leaf_count);
    ready_.counts.resize(leaf_count);
  }

  // next() is called eight times. After `count` points it must repeat the last.
  template <class Next>
  void add(uint32_t count, Next next) {
    Vec3* const points = &ready_.points[row_];
    PointLeaf& leaf = ready_.leaves[leaf_];
    const uint32_t first = row_;
    FloatBox box;
    for (uint32_t lane = 0; lane < kWidth; ++lane) {
      const Vec3 point = next();
      points[lane] = point;
      leaf.set(lane, first + std::min(lane, count - 1), point, box);
    }
    ready_.boxes[leaf_] = box;
    ready_.counts[leaf_++] = uint8_t(count);
    row_ += count;
  }

  ReadyLeaves finish() {
    ready_.points.resize(row_);
    return std::move(ready_);
  }

 private:
  ReadyLeaves ready_;
  uint32_t row_ = 0, leaf_ = 0;
};

// A ball around each voxel, and one of the same size around each of the `others`.
[[gnu::flatten]] inline std::shared_ptr<Shape> cloud_of(const VoxelSet& set, const Grid& grid,
                                                        const std::vector<Vec3>& others = {}) {
  Box bounds;
  size_t point_count = others.size(), leaf_count = others.size();
  for (const Brick& brick : set) {
    const auto count = size_t(__builtin_popcountll(brick.voxels));
    if (!count) continue;
    point_count += count;
    leaf_count += (count + kWidth - 1) / kWidth;
    const Vec3 corner = grid.point_at(brick.corner());
    const Box within = bounds_within(brick);
    bounds.add(corner + within.low * grid.voxel());
    bounds.add(corner + within.high * grid.voxel());
  }
  for (const Vec3& point : others) bounds.add(point);
  if (!point_count) bounds.add({});

  const Vec3 center = bounds.center();
  const std::array<Vec3, 64> offsets = Brick::offsets(grid.voxel());
  LeafWriter leaves(point_count, leaf_count);
  for (const Brick& brick : set) {
    if (!brick.voxels) continue;
    const Vec3 corner = grid.point_at(brick.corner()) - center;
    const uint64_t last = uint64_t(1) << (63 - __builtin_clzll(brick.voxels));
    for (uint64_t bits = brick.voxels; bits;)
      leaves.add(uint32_t(std::min(__builtin_popcountll(bits), kWidth)), [&] {
        const int bit = __builtin_ctzll(bits | last);
        bits &= bits - 1;
        return corner + offsets[bit];
      });
  }
  for (const Vec3& point : others) leaves.add(1, [&] { return point - center; });
  return std::make_shared<Shape>(leaves.finish(), kHalfDiagonal * grid.voxel(), bounds);
}

}  // namespace vrc::VRC_ISA
