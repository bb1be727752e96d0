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
  return {std::min(kBatchSize, count - first), [&](size_t i) { return xyz + 3 * (first + i); }};
}

template <class Number>
inline Places places_at(const Number* xyz, size_t first, size_t count, const Transform& to_places) {
  return {std::min(kBatchSize, count - first), [to_places, at = xyz + 3 * first](size_t i) {
            return to_places * Vec3{at[3 * i], at[3 * i + 1], at[3 * i + 2]};
          }};
}

// Those of the batch from `first` on whose label passes a test.
template <class Test>
inline uint64_t labelled(const std::vector<Label>& labels, size_t first, Test test) {
  const auto passes = [&, at = &labels[first]](size_t i) { return test(at[i]); };
  const size_t left = labels.size() - first;
  return left >= kBatchSize ? points_where(kBatchSize, passes) : points_where(left, passes);
}

inline uint64_t labelled(const std::vector<Label>& labels, size_t first, Label label) {
  return labelled(labels, first, [label](Label other) { return other == label; });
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
  labels.resize(count + kBatchSize);
  for (size_t first = 0; first < count; first += kBatchSize) {
    const PointBatch batch = batch_at(xyz, first, count);
    uint64_t returned = 0, valid = 0, kept = 0, on_grid = 0, plausible = 0;
    for (size_t block = 0; block < kBatchBlocks; ++block) {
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
    std::fill_n(&labels[first], kBatchSize, Label::kKept);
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
  std::vector<uint16_t> counts;
  std::vector<uint32_t> voxel_of(labels.size());
  for (size_t first = 0; first < labels.size(); first += kBatchSize) {
    const VoxelKeys keys(places_at(xyz, first, labels.size(), places_from_sensor));
    uint64_t kept = labelled(labels, first, Label::kKept);
    VoxelSet::Addresses addresses;
    bricks.add(keys, kept, addresses);
    counts.resize(64 * bricks.brick_count());
    while (kept) {
      const size_t i = pop_point(kept);
      const uint32_t voxel = addresses[i];
      counts[voxel] = uint16_t(counts[voxel] + (counts[voxel] < min_points));
      voxel_of[first + i] = voxel;
    }
  }
  for (size_t i = 0; i < labels.size(); ++i)
    if (labels[i] == Label::kKept)
      labels[i] = counts[voxel_of[i]] < min_points ? Label::kIgnored : Label::kKept;
}

}  // namespace vrc::VRC_ISA
