// One step's quadratic programmes, over the joints that can move. They prove nothing.
#pragma once

#include "dampers.hpp"
#include "situation.hpp"

namespace vrc::control {

// The velocities that one programme may choose from. If the dampers cannot all be met, it is enough
// to do as well as `fallback`.
struct Scope {
  Range range;
  Vector fallback;
};

using Steered = std::pair<Vector, std::vector<NamePair>>;  // a velocity, and the pairs that hold it

class Steering {
 public:
  explicit Steering(const JointLimits& limits) : limits_(limits) {
    for (size_t j = 0; j < size(); ++j)
      if (limits.moves(j)) movable_.push_back(j);
    allowed_ = {Vector(size()), Vector(size())};
    ball_.assign(movable_.size(), Vector(movable_.size()));
  }

  size_t size() const { return limits_.size(); }

  // By the `metric`, two velocities count as near. Fingers give way, but never help.
  void begin(const Situation& now, const Vector& wanted, const Rows& metric) {
    Rows block;
    for (const size_t j : movable_) block.push_back(of_movable(metric.at(j)));
    ball_ = unit_ball(std::move(block));
    allowed_ = now.allowed();
    for (size_t j = 0; j < size(); ++j) {
      if (!limits_.is_finger[j]) continue;
      allowed_.low[j] = max(allowed_.low[j], min(wanted[j], 0.0));
      allowed_.high[j] = min(allowed_.high[j], max(wanted[j], 0.0));
    }
  }

  // No joint goes faster than the fastest one was asked to.
  Scope sliding(const Vector& wanted, bool standing_joints_help) const {
    const double fastest = largest_magnitude(wanted);
    const Vector is_held = standing_joints_help ? Vector(size()) : stands(wanted);
    Range range = allowed_;
    for (size_t j = 0; j < size(); ++j) {
      range.low[j] = is_held[j] ? min(wanted[j], 0.0) : max(range.low[j], -fastest);
      range.high[j] = is_held[j] ? max(wanted[j], 0.0) : min(range.high[j], fastest);
    }
    return {range, Vector(size())};
  }

  // What the joints can have after `dt`.
  Scope reachable(const Vector& last, double dt) const {
    const Vector braked = limits_.braked(last, dt), change = limits_.acceleration * dt;
    Range range = allowed_;
    for (size_t j = 0; j < size(); ++j) {
      range.low[j] = max(min(range.low[j], braked[j]), last[j] - change[j]);
      range.high[j] = min(max(range.high[j], braked[j]), last[j] + change[j]);
    }
    return {range, braked};
  }

  // Whether the joints that were to stand do most of a slide, as around what is met head-on.
  bool works_around(const Vector& velocity, const Vector& wanted) const {
    constexpr double kMostHelp = 1.5;  // times as fast as the others together
    const Vector standing = stands(wanted), speeds = abs(velocity);
    return dot(speeds, standing) > kMostHelp * dot(speeds, 1.0 - standing) + kTolerance;
  }

  Steered nearest(const Vector& target, const Dampers& dampers, const Scope& scope) const {
    const size_t count = dampers.rows.size(), width = movable_.size();
    Rows rows(count + 2 * width, Vector(width));
    Vector bounds(rows.size());
    for (size_t r = 0; r < count; ++r) {
      rows[r] = of_movable(dampers.rows[r].gradient);
      bounds[r] = min(dampers.rows[r].bound, fastest_opening(dampers.rows[r].gradient));
    }
    for (size_t i = 0; i < width; ++i) {
      rows[count + i][i] = 1;
      rows[count + width + i][i] = -1;
      bounds[count + i] = scope.range.low[movable_[i]];
      bounds[count + width + i] = -scope.range.high[movable_[i]];
    }
    const Vector own = of_movable(target);
    auto found = project(own, ball_, rows, bounds);
    if (!found) found = project(own, ball_, rows, eased(rows, bounds, scope.fallback));
    Vector velocity = scope.fallback;
    for (size_t i = 0; found && i < width; ++i) velocity[movable_[i]] = found->first[i];
    const Vector weights =
        found ? found->second
              : each(count, [&](size_t r) { return bounds[r] - dot(rows[r], own); });
    return {scope.range.clamp(velocity), dampers.holding(weights)};
  }

  // As much of each velocity as the dampers allow, summed.
  Steered slow(const Rows& parts, const Dampers& dampers) const {
    Vector sum(size()), holds(dampers.rows.size());
    for (const Vector& part : parts) {
      double share = 1;
      for (size_t r = 0; r < holds.size(); ++r) {
        const double rate = dot(dampers.rows[r].gradient, part);
        const double bound = min(dampers.rows[r].bound, 0.0);
        if (rate >= bound - kTolerance) continue;
        share = min(share, bound / rate);
        holds[r] = 1;
      }
      sum += part * share;
    }
    return {sum, dampers.holding(holds)};
  }

 private:
  Vector of_movable(const Vector& all) const {
    return each(movable_.size(), [&](size_t i) { return all[movable_[i]]; });
  }

  // A pair that no joint may open, as between closing fingers, must not brake the others.
  double fastest_opening(const Vector& gradient) const {
    const Vector low = gradient * allowed_.low, high = gradient * allowed_.high;
    return each(size(), [&](size_t j) { return max(low[j], high[j]); }).sum();
  }

  // Bounds that `fallback` meets. The last rows are those of the joints' range.
  Vector eased(const Rows& rows, Vector bounds, const Vector& fallback) const {
    // Braking must take no longer than it would, or the place of rest moves on.
    const double time = limits_.braking_time(fallback);
    const size_t width = movable_.size(), first = rows.size() - 2 * width;
    for (size_t i = 0; time > 0 && i < 2 * width; ++i)
      bounds[first + i] = max(bounds[first + i], -limits_.acceleration[movable_[i % width]] * time);
    const Vector own = of_movable(fallback);
    return each(rows.size(),
                [&](size_t r) { return min(bounds[r], dot(rows[r], own) - kTolerance); });
  }

  JointLimits limits_;
  std::vector<size_t> movable_;
  Rows ball_;
  Range allowed_;
};

}  // namespace vrc::control
