// What the joints allow, and how long braking takes. All joints brake in proportion.
#pragma once

#include "vectors.hpp"

namespace vrc::control {

constexpr double kPastLimit = 0.02;      // radians; a target no further beyond a limit is at it
constexpr double kStandingShare = 0.05;  // of the fastest joint's speed

// Which joints a velocity asks to stand, as compared with the fastest.
inline Vector stands(const Vector& wanted) {
  const double most = kStandingShare * largest_magnitude(wanted);
  return each(wanted.size(), [&](size_t j) { return abs(wanted[j]) <= most; });
}

struct JointLimits {
  Vector lower, upper, velocity, acceleration;
  Vector scale;  // what a tolerance in radians is multiplied by, since some joints slide
  Vector is_finger, turns_fully;

  size_t size() const { return lower.size(); }
  bool moves(size_t joint) const { return velocity[joint] > 0; }

  double braking_time(const Vector& from) const { return largest_magnitude(from / acceleration); }

  bool can_change(const Vector& change, double dt) const {
    return braking_time(change) <= dt * (1 + 1e-9);
  }

  // The velocity after `dt` of changing straight towards the wanted one.
  Vector accelerated(const Vector& from, const Vector& wanted, double dt) const {
    const Vector change = wanted - from;
    if (can_change(change, dt)) return wanted;
    return from + change * (dt / braking_time(change));
  }

  Vector braked(const Vector& from, double dt) const {
    return accelerated(from, Vector(size()), dt);
  }

  // The highest velocity along `way` from which the joints can stop at its end.
  Vector towards(const Vector& way, double dt) const {
    // Going at way / time takes `squared / time` to brake, which covers squared / time² / 2.
    const double squared = braking_time(way);
    return way / (squared <= dt * dt ? dt : (dt + std::sqrt(dt * dt + 2 * squared)) / 2);
  }

  // How far each joint may move down and up. One past a limit may only return.
  Range room(const Vector& q) const {
    return {each(size(), [&](size_t j) { return min(lower[j] - q[j], 0.0); }),
            each(size(), [&](size_t j) { return max(upper[j] - q[j], 0.0); })};
  }

  // Targets that are just past a limit, and a finger's, are put at that limit.
  Vector eased_in(const Vector& targets) const {
    return each(size(), [&](size_t j) {
      const double inside = clamp(targets[j], lower[j], upper[j]);
      const bool is_near = abs(targets[j] - inside) <= kPastLimit * scale[j];
      return is_near || is_finger[j] ? inside : targets[j];
    });
  }
};

}  // namespace vrc::control
