// Something thin that comes to rest on the robot vanishes in the self filter. It still shows in the
// returns that the filter took for the robot, which then stand off the robot's surface.
#pragma once

#include "returns.hpp"

namespace vrc::VRC_ISA {

class RestingThings {
 public:
  RestingThings(const SensorFrame& frame, const std::vector<Label>& labels, const BodyFilter& robot,
                const SensorOptions& options)
      : frame_(frame),
        labels_(labels),
        self_filter_(options.self_filter),
        alarm_distance_(options.self_filter + (1 + 2 * kHalfDiagonal) * options.voxel),
        robot_(robot.bodies()),
        bounds_(robot.bounds()),
        on_surface_(robot.bodies(), kFlushShare * options.self_filter) {}

  // Those among the points `wanted` that the boxes of the robot's meshes do not rule out.
  [[gnu::flatten]] uint64_t near_robot(const PointBatch& batch, uint64_t wanted) const {
    const uint64_t candidates = wanted ? batch.near(bounds_, alarm_distance_) & wanted : 0;
    if (!candidates) return 0;
    uint64_t near = 0;
    for (const KnownBody& body : robot_) near |= batch.near(body, alarm_distance_);
    return near & candidates;
  }

  // Those among the points `wanted` that are near enough to the robot to collide under the default
  // padding, and beneath which something rests on it. For those `presumed`, it also does if the
  // place gives no return.
  [[gnu::flatten]] uint64_t beneath(const PointBatch& batch, uint64_t wanted,
                                    uint64_t presumed = 0) {
    uint64_t found = 0;
    for (uint64_t near = near_robot(batch, wanted); near;) {
      const size_t i = pop_point(near);
      if (const std::optional<Vec3> surface = nearest_on_robot(batch[i]))
        found |= uint64_t(is_covered(*surface, batch[i], presumed >> i & 1)) << i;
    }
    return found;
  }

 private:
  // A return within this share of the self filter of the robot's surface is flush with it.
  static constexpr double kFlushShare = 0.25;

  // Some of the returns that were taken for the robot. Each is tested when it is first needed.
  struct Returns {
    PointBatch batch;
    uint64_t tested, flush;
  };

  [[gnu::noinline]] std::optional<Vec3> nearest_on_robot(const Vec3& point) const {
    std::optional<Vec3> nearest;
    double reach = alarm_distance_;
    for (const KnownBody& body : robot_) {
      if (body.bounds.gap({point, point}) > reach) continue;
      if (const std::optional<Vec3> place = body.place_near<true>(point, reach)) {
        nearest = place;
        reach = norm(*place - point);
      }
    }
    return nearest;
  }

  // Whether most returns over a place on the surface stand off it. Noise alone raises at most half.
  [[gnu::flatten, gnu::noinline]] bool is_covered(const Vec3& surface, const Vec3& outside,
                                                  bool presumed) {
    if (!gathered_) gather();
    const double height = norm(outside - surface);
    const Vec3 center = surface + (outside - surface) * (self_filter_ / 2 / max(height, kTouch));
    const Box place{center, center};
    int raised = 0, flush = 0;
    for (size_t i = 0; i < returns_.size(); ++i) {
      if (return_bounds_[i].gap(place) > self_filter_) continue;
      Returns& some = returns_[i];
      const uint64_t over = some.batch.near(place, self_filter_) & some.batch.all();
      if (const uint64_t untested = over & ~some.tested)
        some.flush |= on_surface_.matches(some.batch, return_bounds_[i], untested);
      some.tested |= over;
      flush += __builtin_popcountll(over & some.flush);
      raised += __builtin_popcountll(over & ~some.flush);
    }
    return raised > flush || (presumed && !flush);
  }

  // Few frames need this, since few have a point so near the robot.
  [[gnu::flatten, gnu::noinline]] void gather() {
    std::vector<size_t> rows;
    for (size_t first = 0; first < labels_.size(); first += PointBatch::kSize) {
      const size_t size = std::min(PointBatch::kSize, labels_.size() - first);
      for (uint64_t points = labelled(&labels_[first], size, Label::kRobot); points;)
        rows.push_back(first + pop_point(points));
    }
    for (size_t first = 0; first < rows.size(); first += PointBatch::kSize) {
      const PointBatch batch(std::min(PointBatch::kSize, rows.size() - first),
                             [&](size_t i) { return frame_.point(rows[first + i]); });
      returns_.push_back({batch, 0, 0});
      return_bounds_.push_back(batch.bounds());
    }
    gathered_ = true;
  }

  const SensorFrame& frame_;
  const std::vector<Label>& labels_;
  const double self_filter_, alarm_distance_;
  const std::vector<KnownBody>& robot_;
  const Box bounds_;
  BodyFilter on_surface_;
  std::vector<Returns> returns_;
  std::vector<Box> return_bounds_;
  bool gathered_ = false;
};

}  // namespace vrc::VRC_ISA
