// Something thin that comes to rest on the robot vanishes in the self filter. It still shows in the
// returns that the filter took for the robot, which then stand off the robot's surface.
#pragma once

#include "returns.hpp"

namespace vrc::VRC_ISA {

class RestingThings {
 public:
  RestingThings(const Frame& frame, const std::vector<Label>& labels, const BodyFilter& robot,
                const SensorOptions& options)
      : frame_(frame),
        labels_(labels),
        self_filter_(options.self_filter),
        alarm_distance_(options.self_filter + (1 + 2 * kHalfDiagonal) * options.voxel),
        robot_(robot.bodies()),
        on_surface_(robot.bodies(), kFlushShare * options.self_filter) {}

  // The points of a batch that are near enough to the robot to collide under the default padding,
  // and beneath which something rests on it.
  [[gnu::noinline]] uint64_t beneath(const PointBatch& batch, const Box& bounds) {
    uint64_t near = 0, found = 0;
    for (const KnownBody& body : robot_)
      if (bounds.gap(body.bounds) <= alarm_distance_) near |= batch.near(body, alarm_distance_);
    for (near &= batch.all(); near;) {
      const size_t i = pop_point(near);
      if (const std::optional<Vec3> surface = nearest_on_robot(batch[i]))
        found |= uint64_t(is_covered(*surface, batch[i])) << i;
    }
    return found;
  }

 private:
  // A return within this share of the self filter of the robot's surface is flush with it.
  static constexpr double kFlushShare = 0.25;

  struct Return {
    Vec3 point;
    std::optional<bool> is_flush;  // worked out when it is first needed
  };

  std::optional<Vec3> nearest_on_robot(const Vec3& point) const {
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
  bool is_covered(const Vec3& surface, const Vec3& outside) {
    if (!gathered_) gather();
    const double height = norm(outside - surface);
    const Vec3 center = surface + (outside - surface) * (self_filter_ / 2 / max(height, kTouch));
    const auto is_before = [](const Return& found, double x) { return found.point.x < x; };
    auto at =
        std::lower_bound(returns_.begin(), returns_.end(), center.x - self_filter_, is_before);
    int raised = 0, flush = 0;
    for (; at != returns_.end() && at->point.x <= center.x + self_filter_; ++at) {
      const Vec3 offset = at->point - center;
      if (dot(offset, offset) > self_filter_ * self_filter_) continue;
      if (!at->is_flush) at->is_flush = on_surface_.matches(at->point);
      flush += *at->is_flush;
      raised += !*at->is_flush;
    }
    return raised > flush;
  }

  // Few frames need this, since few have a point so near the robot.
  void gather() {
    for (size_t i = 0; i < labels_.size(); ++i)
      if (labels_[i] == Label::kRobot) returns_.push_back({frame_.point(i), {}});
    std::sort(returns_.begin(), returns_.end(),
              [](const Return& a, const Return& b) { return a.point.x < b.point.x; });
    gathered_ = true;
  }

  const Frame& frame_;
  const std::vector<Label>& labels_;
  const double self_filter_, alarm_distance_;
  const std::vector<KnownBody>& robot_;
  BodyFilter on_surface_;
  std::vector<Return> returns_;  // those taken for the robot, sorted by x
  bool gathered_ = false;
};

}  // namespace vrc::VRC_ISA
