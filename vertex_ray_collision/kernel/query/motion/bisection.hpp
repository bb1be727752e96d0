// Proves a stretch of one pair's motion clear, halving it where that fails. A point strays from its
// chord by no more than its acceleration allows, which shrinks with the square of the stretch. So
// a pair that passes at a distance d needs about 1 / sqrt(d) steps, however fast it slides along.
#pragma once

#include "../../world/chain_rates.hpp"
#include "advancement.hpp"
#include "swept_proximity.hpp"

namespace vrc::VRC_ISA {

// A fraction of the motion, and the still shape's frame from the moving one's at it.
struct Instant {
  double t;
  Transform pose;
};

// The earliest fraction found so far at which some pair is within the margin.
class Earliest {
 public:
  // If `any_will_do`, the search is over with the first one found.
  explicit Earliest(bool any_will_do) : any_will_do_(any_will_do) {}

  // The fraction up to which pairs still matter.
  double end() const { return impact ? impact->fraction : 1; }
  bool matters(double t) const { return !impact || (!any_will_do_ && t < end()); }

  void report(BodyPair bodies, std::optional<double> t) {
    if (t && matters(*t)) impact = Impact{bodies, 0, *t};
  }

  std::optional<Impact> impact;

 private:
  const bool any_will_do_;
};

struct MovingPair {
  BodyPair bodies;
  const Shape &moving, &still;
  Rates rates;  // of the moving shape, as seen from the still one
  double reach, margin;
};

// pose_at(t) gives the pose of an Instant.
template <class PoseAt>
void bisect(const MovingPair& pair, const PoseAt& pose_at, const Instant& from, const Instant& to,
            Earliest& earliest) {
  // A pair is clear from this share of the margin on, so that one at the margin itself is cheap.
  constexpr double kClearShare = 0.99;
  if (!earliest.matters(from.t)) return;
  const Shape &a = pair.moving, &b = pair.still;
  const double span = to.t - from.t;
  const double farthest = max(sum(abs(from.pose.origin)), sum(abs(to.pose.origin)));
  const double rounding = 2 * kFloatSlack * (a.radius + b.radius + farthest);
  const double room = max(pair.rates.sag(span) + rounding, kClearShare * pair.margin);
  // Surfaces that stay apart prove nothing if one shape fits through a crack of the other.
  const bool may_slip = either_may_slip(a, b, pair.reach);
  if (!may_slip && !may_sweep_within(a, b, from.pose, to.pose, pair.reach + room)) return;

  const bool is_short = pair.rates.speed * span <= 2 * max(pair.margin, 2 * rounding);
  if (is_short || may_slip) {
    const double end = min(to.t, earliest.end());
    return earliest.report(pair.bodies, advance(a, b, pose_at, pair.rates.speed, pair.reach,
                                                pair.margin, from.t, end));
  }
  const double t = from.t + span / 2;
  const Instant middle{t, pose_at(t)};
  if (earliest.matters(t) && any_within(a, b, middle.pose, pair.reach - kTouch + pair.margin))
    earliest.report(pair.bodies, t);
  bisect(pair, pose_at, from, middle, earliest);
  bisect(pair, pose_at, middle, to, earliest);
}

}  // namespace vrc::VRC_ISA
