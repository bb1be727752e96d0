// Proves that a moving pair's signed distance stays above a floor, which may be negative: for
// allowed contact, and for a pair that escapes from a collision. Depth may jump where a pocket
// closes, so no step relies on its rate. A step is conservative advancement with the second body
// shifted by the allowed depth, or else keeps a plane between the bodies.
#pragma once

#include "../../world/chain_rates.hpp"
#include "../depth/depth.hpp"

namespace vrc::VRC_ISA {

// What a pair is held to.
struct Allowance {
  double floor;             // the signed distance is proved to stay above this
  double trip;              // at or below this, the motion fails
  double free = kInfinity;  // above this, an escaping pair is held to its padding again

  // `reach` is the signed distance at and below which the pair collides.
  static Allowance usual(double reach, double margin) { return {reach, reach - kTouch + margin}; }

  // For a pair that starts at `distance`. One that does not quite collide may leave, too.
  static Allowance escaping(double distance, double reach, double margin) {
    const double free = reach + 2 * margin;
    if (distance > reach) return {reach, reach, free};
    return {distance - 1.25 * margin, distance - margin - kSkin, free};
  }

  bool is_escaping() const { return free < kInfinity; }
};

// place(t) puts the pair's bodies where they are at that fraction of the motion. The rates are the
// sum of both bodies'.
template <class PlaceAt>
class FloorProof {
 public:
  FloorProof(const PlacedPair& pair, PlaceAt place, Rates rates, double reach, double margin)
      : pair_(pair), place_(place), rates_(rates), reach_(reach), margin_(margin) {}

  // The first fraction up to `end` at which the pair fails. Updates the allowance once it is free.
  std::optional<double> run(Allowance& allowance, double end) {
    // A pair with next to no room for this many steps fails, which bounds the work.
    constexpr int kMostCrawls = 256;
    // An escaping pair cannot be this many margins clear of its padding unnoticed.
    constexpr double kUnnoticed = 10;
    int crawls = 0;
    std::optional<Side> side;
    for (double t = 0, last = 0;;) {
      place_(t);
      const double near = std::abs(reach_) + 3 * margin_ + rates_.speed * (end - t);
      const auto gap = measure(near, allowance);
      if (gap && side && has_passed_through(*side, *gap)) return last;
      if (!gap || gap->distance > allowance.free) allowance = Allowance::usual(reach_, margin_);
      const bool may_slip = pair_.may_slip(max(allowance.floor, 0));
      if (gap && gap->distance <= allowance.trip)
        return may_slip && gap->distance < allowance.floor ? last : t;
      if (t >= end) return gap && side && ends_past_the_middle(*side) ? last : kNever;
      if (!gap && !may_slip) return {};
      last = t;
      if (!gap) {  // no face is in the way, but the end may lie behind a crack
        side.reset();
        t = end;
        continue;
      }
      side = side_of(*gap, allowance);
      double longest = end - t;
      if (allowance.is_escaping())
        longest = min(longest, (reach_ + kUnnoticed * margin_ - gap->distance) / rates_.speed);
      double step = step_behind_plane(t, *gap, allowance.floor, longest);
      if (step < longest && step * rates_.speed < gap->distance - allowance.floor) {
        place_(t);
        step = max(step, min(room(*gap, allowance.floor) / rates_.speed, longest));
      }
      if (step * rates_.speed < margin_ / 64) ++crawls;
      if (crawls > kMostCrawls) return t;
      t = step < end - t ? t + step : end;
    }
  }

 private:
  static constexpr std::optional<double> kNever{};

  // The side from which two bodies meet. Thin ones can change sides without ever being deep.
  struct Side {
    Vec3 normal;
    Vec3 on_a, on_b;  // each in the frame of its body's first shape
    double distance;
  };

  // Nothing if the next step cannot take the bodies through each other, or if that is allowed.
  std::optional<Side> side_of(const SignedGap& gap, const Allowance& allowance) const {
    if (allowance.floor >= 0) return {};
    // A body that is stuck may leave on either side.
    if (allowance.is_escaping() && allowance.trip < min(reach_, 0) - 2 * margin_) return {};
    // So may a sheet that lies flat on another.
    const Vec3 behind = gap.normal * (-4 * kTouch);
    if (std::abs(gap.distance) <= kTouch && !pair_.crossing(behind)) return {};
    return Side{gap.normal, pair_.first[0].pose.undo(gap.on_a), pair_.second[0].pose.undo(gap.on_b),
                gap.distance};
  }

  // Whether the points that were nearest have gone on past each other.
  bool is_behind(const Side& side) const {
    const Vec3 offset = pair_.second[0].pose * side.on_b - pair_.first[0].pose * side.on_a;
    return dot(offset, side.normal) < min(side.distance, 0) - kContact;
  }

  bool has_passed_through(const Side& side, const SignedGap& gap) const {
    constexpr double kOpposite = -0.5;  // a cosine; going round an edge turns the normal less
    return dot(gap.normal, side.normal) < kOpposite && is_behind(side);
  }

  // `measure` keeps to one side, but a motion that starts here would take the nearer one.
  bool ends_past_the_middle(const Side& side) const {
    if (!is_behind(side)) return false;
    const auto least = signed_gap(pair_, 0);
    return least && has_passed_through(side, *least);
  }

  // The way out of the step before is tried first: it is quick, and keeps to the same contact.
  std::optional<SignedGap> measure(double reach, const Allowance& allowance) {
    if (way_ && allowance.trip < 0 && pair_.crossing({})) {
      March march{{}, *way_};
      if (march.run(pair_, -allowance.trip)) {
        const SignedGap gap = parted_by(pair_, descend(pair_, march));
        way_ = gap.normal;
        return gap;
      }
    }
    const auto gap = signed_gap(pair_, reach);
    if (gap) way_ = gap->normal;
    return gap;
  }

  // How far the bodies may move relative to each other and stay above the floor.
  double room(const SignedGap& gap, double floor) const {
    constexpr int kMostTries = 8;
    if (floor >= 0) return gap.distance - floor;
    if (gap.distance > -floor) return gap.distance;
    const double most = gap.distance - floor;
    const Vec3 parting = gap.normal * max(-gap.distance, 0);
    double best = max(gap.distance, 0);
    Vec3 shift = gap.normal * -floor, last_free = parting;
    for (int i = 0; i < kMostTries && best < most / 4; ++i) {
      const auto near = pair_.gap(shift, most);
      if (pair_.overlaps(shift, near)) {
        shift = (shift + last_free) * 0.5;
        continue;
      }
      if (!near) return most;
      // What is nearest may be another wall than the one that the normal leads away from.
      if (near->distance > kTouch) best = max(best, near->distance);
      last_free = shift;
      shift = shift + unit(near->on_b - near->on_a) * (most / 2);
      shift = shift * min(-floor / norm(shift), 1);
    }
    return best;
  }

  // Between two fractions, each point's height over a plane sags below the straight line by no more
  // than its acceleration allows. So sliding along a flat face takes long steps.
  double step_behind_plane(double t, const SignedGap& gap, double floor, double longest) {
    if (rates_.speed * longest <= (gap.distance - floor) / 2) return 0;
    const double before = pair_.gap_along(gap.normal) - floor;
    if (before <= 0) return 0;
    const double sag = rates_.acceleration / 2;
    const double step = sag > 0 ? min(longest, std::sqrt(2 * before / sag)) : longest;
    place_(t + step);
    const double after = pair_.gap_along(gap.normal) - floor;
    // The first root of before + slope * s + sag * s * s, if it comes before `step`.
    const double slope = (after - before) / step - sag * step;
    const double discriminant = slope * slope - 4 * sag * before;
    if (slope >= 0 || discriminant < 0) return step;
    return min(step, 2 * before / (std::sqrt(discriminant) - slope));
  }

  const PlacedPair& pair_;
  PlaceAt place_;
  const Rates rates_;
  const double reach_, margin_;
  std::optional<Vec3> way_;
};

}  // namespace vrc::VRC_ISA
