// Conservative advancement (Mirtich, 1996; Schwarzer, Saha and Latombe, "Exact collision checking
// of robot paths", 2004): two bodies a distance d apart, whose points move at most v relative to
// each other, cannot touch for d / v. One can only get inside the other by touching first, so only
// the start needs the test for containment, unless it fits through a crack.
#pragma once

#include "../contacts.hpp"

namespace vrc::VRC_ISA {

// The signed distance at and below which a motion counts a pair as colliding.
inline double signed_reach(const Stage& stage, const Candidate& c) {
  return stage.padding(c) + kTouch;
}

// The first fraction from `start` to `end` at which the shapes are within reach + margin, with no
// contact before it. pose_at(t) gives b from a.
template <class PoseAt>
inline std::optional<double> advance(const Shape& a, const Shape& b, PoseAt pose_at, double speed,
                                     double reach, double margin, double start, double end) {
  // Half of the true distance is much cheaper to prove than all of it. With padding, that share
  // may fall short of the reach.
  const double keep = reach < 0.1 * margin ? 0.5 : 1;
  const bool may_slip = either_may_slip(a, b, reach);
  for (double t = start; t <= end;) {
    const double needed = reach + max(speed * (end - t), margin);
    const auto near = nearest_within(a, b, pose_at(t), needed / keep, keep);
    if (near && near->distance <= reach - kTouch + margin) return t;
    const double next = near ? t + (near->distance * keep - reach) / speed : kInfinity;
    if (may_slip && one_holds_the_other(a, b, pose_at(min(next, end)))) return t;
    t = next;
  }
  return {};
}

}  // namespace vrc::VRC_ISA
