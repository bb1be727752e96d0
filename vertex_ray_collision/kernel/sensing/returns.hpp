// Decides what each of a frame's points is, and leaves out those that are no obstacle.
#pragma once

#include "obstacle_filter.hpp"
#include "voxel_set.hpp"

namespace vrc::VRC_ISA {

// A return that is ignored adds no voxel, but shows how far its ray was free. A doubtful one shows
// nothing. One in the fringe adds none either, and shows only that its ray was free well before it.
enum class Label : uint8_t {
  kRobot,
  kModelled,
  kIgnored,
  kKept,
  kFringe,
  kDoubtful,
  kHole,
  kNoReturn
};

template <class Number>
inline PointBatch batch_at(const Number* xyz, size_t first, size_t count) {
  return {std::min(PointBatch::kSize, count - first),
          [&](size_t i) { return xyz + 3 * (first + i); }};
}

// The places in the grid of up to 64 points. These are worked out in double precision, so that each
// point lies in the voxel that it is given.
struct Places {
  template <class Number>
  [[gnu::flatten]] Places(const Number* xyz, size_t count, Transform places_from_sensor)
      : size(count) {
    // Defined for any number, also NaN.
    const auto whole = [](double place) {
      return int32_t(min(max(place, 0.0), Grid::kSize - 1.0));
    };
    for (size_t i = 0; i < count; ++i) {
      const Vec3 place = places_from_sensor * Vec3{xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]};
      x[i] = whole(place.x);
      y[i] = whole(place.y);
      z[i] = whole(place.z);
    }
  }

  VoxelKeys keys() const {
    return {size, [this](size_t i) { return Place{x[i], y[i], z[i]}; }};
  }

  size_t size;
  uint32_t x[PointBatch::kSize], y[PointBatch::kSize], z[PointBatch::kSize];
};

// The points of a batch that have a label.
inline uint64_t labelled(const Label* labels, size_t count, Label label) {
  uint8_t flags[PointBatch::kSize] = {};
  for (size_t i = 0; i < count; ++i) flags[i] = labels[i] == label;
  uint64_t points = 0;
  for (size_t first = 0; first < PointBatch::kSize; first += 8) {
    uint64_t eight;
    std::memcpy(&eight, flags + first, sizeof(eight));
    // The product gathers the lowest bit of each byte in the highest byte.
    points |= (eight * 0x0102040810204080 >> 56) << first;
  }
  return points;
}

// Labels each point by its range, and by the known bodies that it is near. A return outside the
// sensor's range is no obstacle, but still shows how far its ray was free.
template <class Number>
[[gnu::flatten]] inline void label_returns(const Number* xyz, size_t count,
                                           const SensorOptions& options, BodyFilter& robot,
                                           ObstacleFilter& obstacles, std::vector<Label>& labels) {
  constexpr float kLeastRange = 1e-15f, kMostRange = 1e18f;  // their squares are finite floats
  const float min_range = std::max(float(options.min_range), kLeastRange);
  const auto max_range = float(min(options.max_range, kMostRange));
  const auto grid_range = float(1e6 * options.voxel);
  // If so many returns are all farther than this, they are not in metres.
  constexpr size_t kManyReturns = 256;
  constexpr float kPlausibleRange = 100;
  size_t valid_count = 0;
  bool any_plausible = false;
  labels.resize(count + PointBatch::kSize);
  for (size_t first = 0; first < count; first += PointBatch::kSize) {
    const PointBatch batch = batch_at(xyz, first, count);
    uint64_t returned = 0, valid = 0, kept = 0, on_grid = 0, plausible = 0;
    for (size_t block = 0; block < PointBatch::kBlocks; ++block) {
      const Vec8 point = batch.block(block);
      const Float8 squared = dot(point, point);
      const Float8 range = if_less(squared, kMostRange * kMostRange, sqrt(squared), 0.f);
      returned |= uint64_t(within(kLeastRange, range)) << block * kWidth;
      valid |= uint64_t(within(min_range, range)) << block * kWidth;
      kept |= uint64_t(within(range, max_range)) << block * kWidth;
      plausible |= uint64_t(within(range, kPlausibleRange)) << block * kWidth;
      on_grid |= uint64_t(within(range, grid_range)) << block * kWidth;
    }
    kept &= valid;
    valid_count += size_t(__builtin_popcountll(valid & batch.all()));
    any_plausible |= (valid & plausible) != 0;
    if (kept & ~on_grid)
      throw InputError(
          "a point is over a million voxels from the sensor; give points in metres and in the "
          "sensor's frame, or set its range");

    const auto mark = [&](uint64_t points, Label label) {
      while (points) labels[first + pop_point(points)] = label;
    };
    const Box bounds = batch.bounds();
    // A return of the robot is marked as such even where it is too near to be an obstacle.
    const uint64_t of_robot = robot.matches(batch, bounds, returned & on_grid);
    std::fill_n(&labels[first], PointBatch::kSize, Label::kKept);
    mark(~returned, Label::kNoReturn);
    mark(returned & ~kept, Label::kIgnored);
    mark(of_robot, Label::kRobot);
    mark(obstacles.matches(batch, bounds, kept & ~of_robot), Label::kModelled);
  }
  labels.resize(count);
  if (valid_count >= kManyReturns && !any_plausible)
    throw InputError("all returns are over 100 m away; give them in metres, not millimetres");
}

// Ignores the points of voxels that have fewer than `min_points`.
template <class Number>
inline void ignore_sparse(const Number* xyz, const Transform& places_from_sensor,
                          uint16_t min_points, std::vector<Label>& labels) {
  VoxelSet bricks;
  bricks.clear();
  std::vector<uint16_t> counts;
  std::vector<uint32_t> voxel_of(labels.size());
  for (size_t first = 0; first < labels.size(); first += PointBatch::kSize) {
    const size_t size = std::min(PointBatch::kSize, labels.size() - first);
    const VoxelKeys keys = Places(xyz + 3 * first, size, places_from_sensor).keys();
    uint64_t kept = labelled(&labels[first], size, Label::kKept);
    uint32_t numbers[PointBatch::kSize];
    bricks.add_bricks(keys, kept, numbers);
    counts.resize(64 * bricks.brick_count());
    while (kept) {
      const size_t i = pop_point(kept);
      const uint32_t voxel = 64 * numbers[i] + keys.bit[i];
      counts[voxel] = uint16_t(counts[voxel] + (counts[voxel] < min_points));
      voxel_of[first + i] = voxel;
    }
  }
  for (size_t i = 0; i < labels.size(); ++i)
    if (labels[i] == Label::kKept)
      labels[i] = counts[voxel_of[i]] < min_points ? Label::kIgnored : Label::kKept;
}

}  // namespace vrc::VRC_ISA
