// From targets for the joints to the velocity to ask for.
#pragma once

#include "leader.hpp"
#include "tracking.hpp"

namespace vrc::control {

// Keeps up with a moving target, and goes straight to one that stands without overshoot.
class Follower {
 public:
  explicit Follower(size_t size) : leader_(size) {}

  Vector target;  // the last command that was taken up, unwrapped; empty before the first

  size_t size() const { return leader_.size(); }

  // A joint for which `newest` is NaN keeps its target.
  Vector velocity(const Vector& newest, const Tracking& tracking, double dt) {
    const JointLimits& limits = tracking.limits;
    const Vector position = tracking.sent_to();
    const Vector is_movable = each(size(), [&](size_t j) { return limits.moves(j); });
    const bool is_first = !target.size();
    if (is_first) target = command_ = position;
    const Vector command =
        each(size(), [&](size_t j) { return std::isnan(newest[j]) ? command_[j] : newest[j]; });
    if (is_first || any(command - command_)) {
      const Vector before = target;
      target = limits.eased_in(
          each(size(), [&](size_t j) { return unwrapped(j, command[j], tracking); }));
      command_ = command;
      leader_.move((target - before) * is_movable, dt);
    }
    const auto time_for = [&](const Vector& change) { return limits.braking_time(change); };
    const auto [offset, lead] = leader_.advance(dt, time_for);
    const Vector way = (target - position) * is_movable + offset;
    const Vector of_fingers = way * limits.is_finger;
    return lead + limits.towards(way - of_fingers, dt) + limits.towards(of_fingers, dt);
  }

 private:
  // A jump that is this near (radians) to a whole turn is taken for a wrapped angle.
  static constexpr double kWrap = 0.2;

  // A joint with limits may be meant to go the long way, unless there is a sign of a wrap.
  double unwrapped(size_t j, double command, const Tracking& tracking) const {
    const JointLimits& limits = tracking.limits;
    if (!limits.turns_fully[j]) return command;
    const double nearest = command + kTurn * std::nearbyint((target[j] - command) / kTurn);
    const bool is_wrapped = tracking.turns[j] != 0 || abs(nearest - target[j]) < kWrap;
    const bool was_wrapped = abs(target[j] - command_[j]) > kTurn / 2;
    const bool fits = limits.lower[j] <= nearest && nearest <= limits.upper[j];
    return std::isinf(limits.upper[j]) || (is_wrapped && (fits || was_wrapped)) ? nearest : command;
  }

  Leader leader_;
  Vector command_;  // the same command, as it was given
};

}  // namespace vrc::control
