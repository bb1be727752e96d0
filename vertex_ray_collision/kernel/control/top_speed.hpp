// Finds a joint that cannot go as fast as its limit says. URDFs often overstate those.
#pragma once

#include "vectors.hpp"

namespace vrc::control {

// A joint is at its top speed if it is further behind than any lag explains at that speed.
class TopSpeed {
 public:
  TopSpeed() = default;
  TopSpeed(double position, double longest_lag, double scale)
      : longest_lag_(longest_lag), scale_(scale), smoothed_(position) {}

  // Takes a reading, where the joint has been sent, and the seconds since the last reading.
  void observe(double measured, double settled, double dt) {
    const double velocity = (measured - smoothed_) / (kSmoothingTime + dt), speed = abs(velocity);
    smoothed_ += velocity * dt;
    fastest_ = max(fastest_, speed);
    fastest_before_ += (fastest_ - fastest_before_) * (dt / (2 * kSmoothingTime + dt));
    const double behind = velocity > 0 ? settled - measured : measured - settled;
    const bool is_behind = behind > longest_lag_ * fastest_ + kSlack * scale_;
    const bool is_flat_out = speed > max(kShare * fastest_, kLeast * scale_) &&
                             fastest_before_ > kShare * fastest_;  // it speeds up no more
    // One that lags looks flat out when its commands have just sped up, until it speeds up too.
    const bool is_refuted = kShare * fastest_ > allowed_ / kShare;
    const double recovered = is_refuted ? kInfinity : min(allowed_ * (1 + kRecovery * dt), 1e9);
    allowed_ = is_behind && is_flat_out ? kShare * fastest_ : recovered;
  }

  // The most that the joint is to be asked for.
  double allowed() const { return allowed_; }

 private:
  static constexpr double kSmoothingTime = 0.05;  // seconds
  static constexpr double kShare = 0.85;     // of its top speed that it is asked for, to catch up
  static constexpr double kRecovery = 0.05;  // per second, since the load may have been the cause
  static constexpr double kLeast = 0.1;      // rad/s; a slower joint is blocked
  static constexpr double kSlack = 0.03;     // radians, for play and dead time

  double longest_lag_ = 0, scale_ = 1, smoothed_ = 0;
  double fastest_ = 0, fastest_before_ = 0;  // the second is that of a moment ago
  double allowed_ = kInfinity;
};

}  // namespace vrc::control
