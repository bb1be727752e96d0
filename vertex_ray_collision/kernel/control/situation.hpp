// What follows from the joints alone at the start of a step: times, limits and errors.
#pragma once

#include <memory>
#include <tuple>

#include "prediction.hpp"

namespace vrc::control {

constexpr double kSettlingTime = 0.03;  // seconds; a pair closes its last room no faster
constexpr double kLookAhead = 1.2;      // times as far as the proof

// A joint, and the kind of its limit. The kind is empty if there is none.
struct Limit {
  size_t joint = 0;
  const char* kind = "";
};

struct Situation {
  std::shared_ptr<const Tracking> tracking;
  Vector levers;  // about how far a unit of each joint moves any point of the robot
  double margin, dt, overrun;
  Vector others_doubt;                 // that of the other arms' joints
  double error = 0, widest_error = 0;  // metres; _native.pyi describes them

  size_t size() const { return tracking->size(); }
  const JointLimits& limits() const { return tracking->limits; }
  Vector doubt() const { return tracking->doubt + others_doubt; }
  void add_doubt(const Vector& of_other_arm) { others_doubt += of_other_arm; }

  // For how long this velocity would have to last to cover a step and its braking.
  double duration(const Vector& velocity) const {
    return dt + overrun + limits().braking_time(velocity) / 2;
  }

  double horizon() const { return kLookAhead * duration(tracking->velocity) + kSettlingTime; }

  void weigh_doubt(const Vector& velocity) {
    error = dot(levers, tracking->doubt);
    widest_error =
        error + dot(levers, (tracking->most_lag - tracking->least_lag) * abs(velocity)) / 4;
  }

  // The velocities that can be kept up to the horizon.
  Range allowed() const {
    const Range room = limits().room(tracking->sent_to());
    const Vector fastest = tracking->fastest();
    const Range speeds{-fastest, fastest};
    const double time = horizon();
    return {speeds.clamp(room.low / time), speeds.clamp(room.high / time)};
  }

  bool stops_within_limits(const Vector& velocity) const {
    const Vector way = velocity * (duration(velocity) - overrun);
    const Range room = limits().room(tracking->sent_to());
    for (size_t j = 0; j < size(); ++j)
      if (!(way[j] - room.high[j] <= 1e-12 && room.low[j] - way[j] <= 1e-12)) return false;
    return true;
  }

  // Slows `wanted` as a whole to what is allowed. A finger, or a joint that was asked to stand, is
  // held on its own, so that noise in it holds no other.
  Limit slow(Vector& wanted) const {
    const Range range = allowed();
    const Vector held = range.clamp(wanted), standing = stands(wanted);
    if (!any(held - wanted)) return {};
    const Vector shares =
        each(size(), [&](size_t j) { return wanted[j] ? held[j] / wanted[j] : 1; });
    const Vector slowing = each(
        size(), [&](size_t j) { return standing[j] || limits().is_finger[j] ? 1 : shares[j]; });
    const size_t joint = index_of_least(slowing.min() < 1 ? slowing : shares);
    wanted = range.clamp(wanted * slowing.min());
    return {joint, abs(held[joint]) == tracking->fastest()[joint] ? "speed" : "position"};
  }

  // The wanted velocity, slowed; as much of it as the joints reach in this step; and the limit.
  std::tuple<Vector, Vector, size_t, const char*> within_limits(Vector wanted) const {
    Limit limit = slow(wanted);
    const Vector change = wanted - tracking->velocity;
    if (!*limit.kind && !limits().can_change(change, dt))
      limit = {index_of_least(-abs(change) / limits().acceleration), "acceleration"};
    return {wanted, limits().accelerated(tracking->velocity, wanted, dt), limit.joint, limit.kind};
  }

  // Quadratic Bezier curves along the predicted way, on to the horizon, and back along the
  // commands.
  Rows round_trip(const Vector& velocity) const {
    const double time = duration(velocity);
    const Vector settled = tracking->settled(), further = settled + velocity * max(horizon(), time);
    Rows path = curves_through(*tracking, predict(*tracking, velocity, time).first);
    for (const Vector* end : {&further, &settled}) {
      path.push_back((path.back() + *end) / 2.0);
      path.push_back(*end);
    }
    return path;
  }

 private:
  static size_t index_of_least(const Vector& a) {
    return size_t(std::min_element(std::begin(a), std::end(a)) - std::begin(a));
  }
};

}  // namespace vrc::control
