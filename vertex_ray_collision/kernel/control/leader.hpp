// A target that moves in steps, seen as a smooth motion.
#pragma once

#include "vectors.hpp"

namespace vrc::control {

// The steps of a commander that is slower than the guard become ramps of one period each.
class Leader {
 public:
  explicit Leader(size_t size) : start_(size), offset_(size), slopes_(3, Vector(size)) {}

  size_t size() const { return start_.size(); }

  // Takes note of a new target, which is this far from the last.
  void move(const Vector& change, double dt) {
    const bool is_motion = age_ <= kLongestPeriod;
    wait_ = is_motion ? last_age_ : 0;
    slopes_.erase(slopes_.begin());
    slopes_.emplace_back(change / (is_motion ? age_ : dt));
    start_ = offset_ - change;
    age_ = 0;
  }

  // Where to be before the next step, less the target, and the velocity to have. time_for(change)
  // gives the seconds that the robot needs for a change of velocity.
  template <class TimeFor>
  std::pair<Vector, Vector> advance(double dt, TimeFor time_for) {
    last_age_ = age_;
    age_ += dt;
    offset_ = start_ * (1 - min(age_ / (wait_ + dt), 1.0));
    if (last_age_ > 1.5 * wait_ + 1.5 * dt)  // the next target is overdue
      for (Vector& slope : slopes_) slope = 0;
    const bool jumps = time_for(Vector(slopes_[2] - slopes_[1])) > dt;
    const Vector velocity = jumps ? median_slope() : slopes_[2];
    return {offset_ - velocity * dt, velocity};
  }

 private:
  // Targets that change more rarely (seconds) are steps, not a motion.
  static constexpr double kLongestPeriod = 0.25;

  Vector median_slope() const {
    return each(size(), [&](size_t i) {
      const double a = slopes_[0][i], b = slopes_[1][i];
      return clamp(slopes_[2][i], min(a, b), max(a, b));
    });
  }

  Vector start_, offset_;                          // of the ramp, from the target
  Rows slopes_;                                    // between the last four targets
  double age_ = kInfinity, last_age_ = kInfinity;  // of the target, after a step and before it
  double wait_ = 0;  // for how long the one before was still in force after its first step
};

}  // namespace vrc::control
