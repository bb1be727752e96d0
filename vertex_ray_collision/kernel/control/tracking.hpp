// What was commanded, and how the robot follows it: each joint's lag and sag, and the doubt left.
// _native.pyi describes what is public.
#pragma once

#include <optional>

#include "joint_limits.hpp"
#include "lag_bank.hpp"
#include "motion_watch.hpp"
#include "top_speed.hpp"

namespace vrc::control {

class Tracking {
 public:
  Tracking(const JointLimits& of, std::optional<double> latency)
      : limits(of),
        guessed_lag_(latency.value_or(kGuessedLag)),
        lags_(lags_up_to(max(kLongestLag, 2 * guessed_lag_))),
        joints_(size()) {
    turns = Vector(size());
    restart(turns, turns);
    read_lags();
  }

  const JointLimits limits;
  bool drifts = false;
  Vector position, velocity, measured, turns, offset, lag, least_lag, most_lag, doubt, deviation;

  size_t size() const { return limits.size(); }
  bool is_moving() const { return any(velocity); }
  Vector settled() const { return position + offset; }
  Vector sent_to() const { return drifts ? settled() : position; }
  Vector estimate() const {
    return each(size(), [&](size_t j) { return joints_[j].bank.expected() + joints_[j].residual; });
  }
  Vector unfollowed() const {
    return each(size(), [&](size_t j) { return joints_[j].motion.unfollowed(); });
  }
  double still_time() const {
    double least = kInfinity;
    for (size_t j = 0; j < size(); ++j)
      if (limits.moves(j)) least = min(least, joints_[j].motion.still_time());
    return least;
  }
  Vector fastest() const {
    return each(size(),
                [&](size_t j) { return min(limits.velocity[j], joints_[j].top_speed.allowed()); });
  }

  void restart(const Vector& reading, const Vector& commanded) {
    measured = reading;
    position = each(size(), [&](size_t j) {
      const bool sags = abs(measured[j] - commanded[j]) <= kLargestSag * limits.scale[j] + 1e-9;
      return sags && limits.moves(j) ? commanded[j] : measured[j];
    });
    offset = measured - position;
    velocity = deviation = Vector(size());
    doubt = each(size(), [&](size_t j) { return kFirstDoubt * limits.scale[j] * limits.moves(j); });
    position_before_ = position;
    velocity_before_ = velocity;
    unread_time_ = repeat_time_ = 0;
    for (size_t j = 0; j < size(); ++j) {
      JointModel& it = joints_[j];
      it.bank.outputs.fill(position[j]);
      it.bank.offsets.fill(offset[j]);
      it.top_speed = {measured[j], 1.3 * max(guessed_lag_, kGuessedLag), limits.scale[j]};
      it.motion = {measured[j], position[j], limits.scale[j]};
      it.residual = it.slow_offset = it.found_offset = offset[j];
      it.peak_sag = abs(offset[j]);
      it.error = doubt[j];
    }
  }

  void advance(const Vector& command, double dt) {
    position_before_ = position;
    velocity_before_ = velocity;
    velocity = command;
    position += velocity * dt;
    PerLag shares;
    for (size_t i = 0; i < kLagCount; ++i) shares[i] = dt / (dt + lags_[i]);
    for (size_t j = 0; j < size(); ++j) joints_[j].bank.advance(position[j], shares);
    unread_time_ += dt;
    if (is_moving()) repeat_time_ += dt;
  }

  void retract() {
    position = position_before_;
    velocity = velocity_before_;
  }

  void observe(const Vector& wrapped) {
    const Vector reading = unwrapped(wrapped);
    place_others(reading);
    if (any(each(size(), [&](size_t j) { return limits.moves(j) && reading[j] != measured[j]; })))
      repeat_time_ = 0;
    else if (is_moving() && repeat_time_ < kLongestRepeat)
      return;
    const double dt = unread_time_, turn = turn_ahead();
    measured = reading;
    unread_time_ = 0;
    for (size_t j = 0; j < size(); ++j) {
      JointModel& it = joints_[j];
      it.top_speed.observe(measured[j], position[j] + it.slow_offset, dt);
      it.motion.observe({measured[j], position[j], it.bank.expected(), it.error}, dt);
      const double rate = it.motion.is_stuck() ? 0 : min(dt / kOffsetTime, 0.5);
      it.bank.learn(measured[j], rate, limits.scale[j]);
      read_offset(j);
      weigh_doubt(j, dt, turn);
      const double explained = measured[j] - offset[j];
      const size_t slowest = index_of(lags_, 1.3 * lags_[it.bank.most] + 0.02);
      const double command = slowest + 1 < kLagCount ? position[j] : it.bank.outputs[0];
      deviation[j] = explained - it.bank.nearest(explained, slowest, command);
    }
    read_lags();
  }

  bool shows_lag(double dt) const { return least_lag.max() > 1.3 * dt; }

  void guess(const Vector& sag) {
    const size_t last = index_of(lags_, guessed_lag_), middle = index_of(lags_, guessed_lag_ / 2);
    const double turn = turn_ahead();
    lag = lags_[middle];
    least_lag = 0;
    most_lag = lags_[last];
    for (size_t j = 0; j < size(); ++j) {
      JointModel& it = joints_[j];
      it.bank.best = middle;
      offset[j] = it.residual = it.found_offset + sag[j] / 2;
      const double behind = abs(it.bank.outputs[last] - position[j]);
      doubt[j] = max(it.error, behind / 2 + abs(sag[j]) * (0.5 + turn));
    }
  }

  void place_others(const Vector& reading) {
    for (size_t j = 0; j < size(); ++j)
      if (!limits.moves(j)) joints_[j].bank.outputs.fill(position[j] = reading[j]);
  }

  Vector nearest_command() const {
    return each(size(), [&](size_t j) {
      const JointModel& it = joints_[j];
      return it.bank.nearest(measured[j] - offset[j], kLagCount - 1, it.motion.followed_to());
    });
  }

 private:
  // These are in seconds.
  static constexpr double kLongestLag = 0.4;
  static constexpr double kGuessedLag = 0.2;  // the most that a joint has, if it is never measured
  static constexpr double kDoubtTime = 0.4;   // over which an error is forgotten
  static constexpr double kLongestRepeat = 0.12;  // of one reading, by a slow driver
  // These are in radians.
  static constexpr double kFirstDoubt = 0.02, kLargestSag = 0.08;
  static constexpr double kSlow = 0.1;  // per second

  struct JointModel {
    LagBank bank;
    TopSpeed top_speed;
    MotionWatch motion;
    double residual;      // the reading less the model
    double found_offset;  // before it is limited or guessed
    double slow_offset;   // when it was last slow
    double peak_sag, error;
  };

  // No joint goes a whole turn between two readings, so then its driver has wrapped.
  Vector unwrapped(const Vector& reading) {
    for (size_t j = 0; j < size(); ++j) {
      const double jump = (measured[j] - reading[j]) / kTurn - turns[j], whole = std::round(jump);
      if (limits.turns_fully[j] && abs(jump - whole) < 0.1) turns[j] += whole;
    }
    return reading + kTurn * turns;
  }

  void read_offset(size_t j) {
    JointModel& it = joints_[j];
    const double largest = kLargestSag * limits.scale[j];
    it.residual = measured[j] - it.bank.expected();
    it.found_offset = it.bank.offsets[it.bank.best];
    it.peak_sag = clamp(it.peak_sag, abs(it.found_offset), largest);
    offset[j] = drifts ? it.found_offset : clamp(it.found_offset, -largest, largest);
  }

  void weigh_doubt(size_t j, double dt, double turn) {
    JointModel& it = joints_[j];
    it.error = max(abs(it.residual - offset[j]), it.error * std::exp(-dt / kDoubtTime));
    // At an even speed, a lag that has changed looks like an offset. Only a slow joint can tell.
    const bool is_slow = abs(velocity[j]) < kSlow * limits.scale[j];
    // One that is still making up for the change may only be held back.
    if (is_slow && !it.motion.moves_against(offset[j] - it.slow_offset)) it.slow_offset = offset[j];
    const double others = it.bank.offsets[it.bank.least] - it.bank.offsets[it.bank.most];
    // What a joint lags beyond the longest lag looks like one too, so none of its offset is sure.
    const double sure_offset = it.bank.is_too_short() ? 0 : it.slow_offset;
    const double offset_doubt = max(abs(others) / 2, abs(offset[j] - sure_offset));
    const double recent = max({it.error, it.motion.unfollowed(), offset_doubt});
    doubt[j] = recent + (recent + it.peak_sag) * turn;
  }

  void read_lags() {
    lag = each(size(), [&](size_t j) { return lags_[joints_[j].bank.best]; });
    least_lag = each(size(), [&](size_t j) { return lags_[joints_[j].bank.least]; });
    most_lag = each(size(), [&](size_t j) { return lags_[joints_[j].bank.most]; });
  }

  // About how far links turn until rest. Sag changes by that share of its peak, and so does the
  // error that comes from their inertia.
  double turn_ahead() const {
    const double way = largest_magnitude(velocity) * limits.braking_time(velocity) / 2;
    return min(2 * way, 2.0);  // the turns of joints in a row add up
  }

  const double guessed_lag_;
  const PerLag lags_;
  std::vector<JointModel> joints_;
  Vector position_before_, velocity_before_;
  double unread_time_ = 0, repeat_time_ = 0;
};

}  // namespace vrc::control
