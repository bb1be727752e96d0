// Where lagging joints go on their way to rest, from where they are now.
#pragma once

#include "tracking.hpp"

namespace vrc::control {

constexpr double kLeastLag = 1e-6;  // seconds that are added to each, so that none is 0

// The answers of a first-order lag to a step, a ramp and a parabola of commands.
struct Response {
  double step, ramp, parabola;

  Response(double time, double lag)
      : step(-std::expm1(-time / lag)),
        ramp(time - lag * step),
        parabola(time * time / 2 - lag * ramp) {}
};

// Nine places, and their rates per velocity. The joints brake evenly from `velocity`, which would
// have to last for `duration` to go as far.
inline std::pair<Rows, Rows> predict(const Tracking& tracking, const Vector& velocity,
                                     double duration) {
  const Vector start = tracking.estimate(), left = tracking.settled() - start;
  const Vector lag = tracking.lag + kLeastLag;
  const size_t size = tracking.size();
  double slowest = 0;
  for (size_t j = 0; j < size; ++j)
    if (abs(left[j]) + abs(velocity[j]) > 1e-6) slowest = max(slowest, lag[j]);
  Rows places, rates;
  for (const double share : {0.0, 0.07, 0.14, 0.28, 0.42, 0.71, 1.0, 1.3}) {
    const double time = share * (2 * duration + 2 * slowest);
    Vector &place = places.emplace_back(size), &rate = rates.emplace_back(size);
    for (size_t j = 0; j < size; ++j) {
      const Response begun(time, lag[j]), ended(max(time - 2 * duration, 0.0), lag[j]);
      rate[j] = begun.ramp - (begun.parabola - ended.parabola) / (2 * duration);
      place[j] = start[j] + begun.step * left[j] + rate[j] * velocity[j];
    }
  }
  places.emplace_back(start + left + duration * velocity);
  rates.emplace_back(duration, size);
  return {places, rates};
}

// Times and places: those given, and four more. `times` begins with 0, and `moves` says how far the
// commands are then from the last one.
inline std::pair<Vector, Rows> predict_along(const Tracking& tracking, const Vector& times,
                                             const Rows& moves) {
  const Vector start = tracking.estimate(), left = tracking.settled() - start;
  const Vector lag = tracking.lag + kLeastLag;
  const size_t size = tracking.size(), count = times.size();
  Rows kicks;  // the changes of velocity
  Vector before(size);
  for (size_t i = 0; i < count; ++i) {
    Vector slope(size);
    if (i + 1 < count) slope = (moves[i + 1] - moves[i]) / (times[i + 1] - times[i]);
    kicks.emplace_back(slope - before);
    before = slope;
  }
  constexpr double kTail[] = {0.5, 1, 2, 4};  // in lags after the last command
  const Vector when = each(count + std::size(kTail), [&](size_t i) {
    return i < count ? times[i] : times[count - 1] + lag.max() * kTail[i - count];
  });
  Rows places;
  for (const double time : when)
    places.push_back(each(size, [&](size_t j) {
      double ramps = 0;
      for (size_t i = 0; i < count && times[i] < time; ++i)
        if (kicks[i][j]) ramps += Response(time - times[i], lag[j]).ramp * kicks[i][j];
      return start[j] + Response(time, lag[j]).step * left[j] + ramps;
    }));
  places.back() = tracking.settled() + moves.back();
  return {when, places};
}

// Likewise, for a velocity that lasts for `step` seconds and then brakes.
inline std::pair<Vector, Rows> predict_braking(const Tracking& tracking, const Vector& velocity,
                                               double step) {
  constexpr size_t kParts = 4;
  const double braking = max(tracking.limits.braking_time(velocity), 1e-3);
  Vector times(kParts + 2);
  Rows moves{Vector(tracking.size())};
  for (size_t i = 0; i <= kParts; ++i) {
    const double share = double(i) / kParts;
    times[i + 1] = step + braking * share;
    moves.emplace_back((step + braking * (share - share * share / 2)) * velocity);
  }
  return predict_along(tracking, times, moves);
}

// The control point of a parabola through three values. If they keep to one side of `settled`, so
// does the curve: a joint that gets there at once would otherwise seem to swing an eighth further.
inline double control_point(double first, double middle, double last, double settled) {
  const double point = 2 * middle - (first + last) / 2, side = first < settled ? -1 : 1;
  const auto left = [&](double value) { return side * (value - settled); };
  if (min(left(middle), left(last)) < -1e-12) return point;
  const double least = -std::sqrt(left(first) * max(left(last), 0.0));
  return left(point) < least ? settled + side * least : point;
}

// The control points of quadratic Bezier curves, each through three predicted places.
inline Rows curves_through(const Tracking& tracking, Rows places) {
  const Vector settled = tracking.settled();
  for (size_t i = 1; i + 1 < places.size(); i += 2)
    for (size_t j = 0; j < tracking.size(); ++j)
      places[i][j] = control_point(places[i - 1][j], places[i][j], places[i + 1][j], settled[j]);
  return places;
}

}  // namespace vrc::control
