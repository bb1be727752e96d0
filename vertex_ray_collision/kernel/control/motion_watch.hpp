// Whether one joint moves when its model does. One that is stuck teaches nothing.
#pragma once

#include "vectors.hpp"

namespace vrc::control {

constexpr double kNoise = 0.004;  // radians; a 12-bit encoder that flickers stays within this

class MotionWatch {
 public:
  // A reading, the command, where the model has the joint, and how wrong that has lately been.
  struct Sample {
    double measured, position, expected, error;
  };

  MotionWatch() = default;
  MotionWatch(double measured, double position, double scale)
      : noise_(kNoise * scale), last_{measured, position, position, 0} {}

  // Takes the seconds since the last sample.
  void observe(const Sample& now, double dt) {
    still_time_ += dt;
    if (abs(now.measured - last_.measured) > noise_) note_move(now);
    const bool is_where_sent = abs(now.measured - now.position) <= noise_ / 4;
    unfollowed_ = is_where_sent ? 0 : max(abs(now.expected - last_.expected) - 2 * noise_, 0.0);
    // With dead time, a joint arrives after its command but before its model, by the model's error.
    const bool may_have_arrived = abs(now.position - last_.position) <= 2 * noise_;
    is_stuck_ = unfollowed_ > (may_have_arrived ? last_.error : 0);
  }

  bool is_stuck() const { return is_stuck_; }
  double still_time() const { return still_time_; }

  // Where the model was when the joint last moved, and how far it has gone on beyond noise.
  double followed_to() const { return last_.expected; }
  double unfollowed() const { return unfollowed_; }

  // Whether the joint has not come to rest yet, and moves against this sign.
  bool moves_against(double sign) const { return still_time_ <= kRestTime && way_ * sign < 0; }

 private:
  static constexpr double kRestTime = 0.4;  // seconds

  void note_move(const Sample& now) {
    way_ = now.measured - last_.measured;
    still_time_ = 0;
    last_ = now;
    if (is_stuck_) last_.error = 0;  // a blocked joint that twitches shows no error of the model
  }

  double noise_ = 0;
  Sample last_{};  // when it last moved
  double way_ = 0, still_time_ = 0, unfollowed_ = 0;
  bool is_stuck_ = false;
};

}  // namespace vrc::control
