// Proves a path in joint space clear, or finds where a pair first comes within a margin. Cheap
// bounds go first: boxes around each whole curve, then around its stretches, then the trees.
#pragma once

#include "bisection.hpp"
#include "floor_proof.hpp"
#include "tracks.hpp"

namespace vrc::VRC_ISA {

// The farthest (metres) that a point may move in one curve. With the margin, it bounds the work.
constexpr double kLongestTravel = 1e4;
// Stretches are made so short that points stray about this far (metres) from their chords.
constexpr double kUsualSag = 0.008;

// Lines or curves in joint space, each from where the stage stands.
class JointMotion {
 public:
  JointMotion(Stage& stage, const MotionOptions& options, Watchdog& watchdog)
      : stage_(stage),
        chain_(*stage.model.chain),
        margin_(options.margin),
        watchdog_(watchdog),
        chain_rates_(chain_),
        tracks_(stage),
        q_(chain_.variable_count),
        rates_(stage.model.active.size()),
        earliest_(options.verdict_only) {
    pair_.watchdog = &watchdog;
  }

  // Lets the pairs that collide now, or all but collide, escape on the curves that follow.
  void allow_escape() {
    std::vector<Candidate>& candidates = stage_.candidates([&](uint32_t) { return margin_; });
    keep_one_per_body_pair(stage_, candidates);
    for (const Candidate& c : candidates) {
      const double reach = signed_reach(stage_, c);
      place_bodies(stage_, c, pair_);
      const auto gap = signed_gap(pair_, max(reach + margin_, 0));
      if (!gap || gap->distance > reach + margin_) continue;
      escaping_.push_back({c, Allowance::escaping(gap->distance, reach, margin_)});
    }
  }

  std::optional<Impact> check(const JointCurve& curve) {
    curve_ = &curve;
    const Rates fastest = bound_rates();
    const double stretches = std::ceil(std::sqrt(fastest.sag(1) / kUsualSag));
    tracks_.set(curve, int(min(max(stretches, 1), kWidth)));

    std::vector<BodyPair> followed;  // as whole bodies
    for (Escape& escape : escaping_) {
      follow_bodies(escape.pair, escape.allowance);
      followed.push_back(stage_.bodies(escape.pair));
    }
    std::vector<Candidate>& candidates = stage_.candidates(
        [&](uint32_t e) { return sag_of(e) + margin_; }, fastest.sag(tracks_.fraction(1)));
    std::sort(candidates.begin(), candidates.end());
    for (const Candidate& c : candidates) {
      if (!earliest_.matters(0)) break;
      if (std::find(followed.begin(), followed.end(), stage_.bodies(c)) != followed.end()) continue;
      const unsigned near = near_stretches(c);
      if (!near) continue;
      if (stage_.padding(c) >= 0) {
        follow_elements(c, near);
        continue;
      }
      Allowance allowance = Allowance::usual(signed_reach(stage_, c), margin_);
      follow_bodies(c, allowance);
      followed.push_back(stage_.bodies(c));
    }
    return earliest_.impact;
  }

 private:
  struct Escape {
    Candidate pair;
    Allowance allowance;
  };

  // One element of a pair as the other sees it.
  struct RelativeMotion {
    uint32_t moving, still;
    Rates rates;
  };

  // Fills `rates_`, and returns the highest.
  Rates bound_rates() {
    chain_rates_.set(*curve_);
    Rates fastest;
    for (uint32_t e = 0; e < rates_.size(); ++e) {
      rates_[e] = rates(e, -1);
      fastest = fastest.with_highest_of(rates_[e]);
    }
    if (fastest.speed > kLongestTravel)
      throw InputError("a link may move over 10 km in one motion; check the joint values' units");
    return fastest;
  }

  double sag_of(uint32_t e) const {
    return is_obstacle(e) ? 0 : rates_[e].sag(tracks_.fraction(1));
  }

  // One bit for each stretch in which the pair's boxes may come within the margin.
  unsigned near_stretches(const Candidate& c) {
    if (is_obstacle(c.a)) return 0;  // two obstacles stand still
    const double bound = stage_.reach(c) + margin_ + sag_of(c.a) + sag_of(c.b);
    const unsigned in_use = (1u << tracks_.stretches()) - 1;
    return in_use & within(tracks_.gaps(c.a, c.b), float(bound * (1 + kFloatSlack)));
  }

  // Either element may be taken to stand still. Seen from one that spins, the other whirls around
  // it, so the motion whose paths bend less is chosen.
  RelativeMotion straighter_motion(const Candidate& c) const {
    if (is_obstacle(c.b)) return {c.a, c.b, rates_[c.a]};
    const bool a_is_outer = frame_of(c.a) > frame_of(c.b);
    const uint32_t outer = a_is_outer ? c.a : c.b, inner = a_is_outer ? c.b : c.a;
    const RelativeMotion from_inner{outer, inner, rates(outer, frame_of(inner))};
    if (frame_of(inner) < 0) return from_inner;
    const RelativeMotion from_outer{inner, outer, rates(inner, frame_of(outer))};
    return from_outer.rates.acceleration < from_inner.rates.acceleration ? from_outer : from_inner;
  }

  void follow_elements(const Candidate& c, unsigned near) {
    const RelativeMotion motion = straighter_motion(c);
    const uint32_t moving = motion.moving, still = motion.still;
    const Rates& relative = motion.rates;
    if (relative.speed == 0) return;
    const MovingPair pair{stage_.bodies(c), stage_.shape(moving), stage_.shape(still),
                          relative,         stage_.reach(c),      margin_};
    const int shared = shared_frame(c);
    const auto pose_at = [&](double t) {
      go_to(t);
      return pose(still, shared).undo(pose(moving, shared));
    };
    const auto instant = [&](int knot) {
      return Instant{tracks_.fraction(knot),
                     tracks_.pose(still, knot).undo(tracks_.pose(moving, knot))};
    };
    while (near) {
      // A pair that is slow takes several stretches at a time.
      const int first = pop_lane(near);
      int last = first + 1;
      while (near >> last & 1 && relative.sag(tracks_.fraction(last + 1 - first)) <= kUsualSag / 4)
        last = pop_lane(near) + 1;
      bisect(pair, pose_at, instant(first), instant(last), earliest_);
    }
  }

  void follow_bodies(const Candidate& c, Allowance& allowance) {
    const int shared = shared_frame(c);
    const Rates both = body_rates(c.a, shared) + body_rates(c.b, shared);
    if (both.speed == 0) return;
    const auto place = [&](double t) {
      go_to(t);
      place_bodies(stage_, c, pair_, [&](uint32_t e) { return pose(e, shared); });
    };
    FloorProof proof(pair_, place, both, signed_reach(stage_, c), margin_);
    earliest_.report(stage_.bodies(c), proof.run(allowance, earliest_.end()));
  }

  void go_to(double t) {
    watchdog_.check();
    curve_->at(t, q_.data());
  }

  // The frame of the chain that an element is fixed to; -1, the base, for one that stands still.
  int frame_of(uint32_t e) const { return stage_.element(e).frame; }

  // The frame in which a pair is placed: the joints above it move both bodies alike.
  int shared_frame(const Candidate& c) const {
    return chain_.common_ancestor(frame_of(c.a), frame_of(c.b));
  }

  Rates rates(uint32_t e, int observer) const {
    return chain_rates_.of(stage_.element(e), observer);
  }

  // Of the body that the element `member` belongs to.
  Rates body_rates(uint32_t member, int observer) const {
    Rates highest;
    for_each_element_with(
        stage_, member, [&](uint32_t e) { highest = highest.with_highest_of(rates(e, observer)); });
    return highest;
  }

  Transform pose(uint32_t e, int ancestor) const {
    const Element& element = stage_.element(e);
    if (!element.on_robot) return stage_.world.base.undo(stage_.pose(e));
    return chain_.pose_in(ancestor, element.frame, q_.data()) * element.frame_from_shape;
  }

  Stage& stage_;
  const Chain& chain_;
  const double margin_;
  Watchdog& watchdog_;
  const JointCurve* curve_ = nullptr;
  ChainRates chain_rates_;
  Tracks tracks_;
  std::vector<double> q_;
  std::vector<Rates> rates_;  // per active element, as seen from the base
  std::vector<Escape> escaping_;
  PlacedPair pair_;
  Earliest earliest_;
};

inline std::optional<Impact> first_impact(const World& world, const double* path, size_t count,
                                          const MotionOptions& options, Watchdog& watchdog) {
  Stage stage(world, path, options.floors);
  JointMotion motion(stage, options, watchdog);
  if (options.escape) {
    motion.allow_escape();
  } else {
    AllowedContacts allowed(stage);
    for (const Candidate& c : stage.candidates())
      if (true_contact(stage, c) && !allowed.allows(c)) return Impact{stage.bodies(c), 0, 0};
  }
  const size_t width = stage.model.chain->variable_count;
  for (size_t segment = 0; (segment + 1) * options.degree < count; ++segment) {
    const double* from = path + segment * options.degree * width;
    watchdog.check();
    if (segment) stage.place(from);
    if (const auto impact = motion.check(JointCurve(from, width, options.degree)))
      return Impact{impact->bodies, segment, impact->fraction};
  }
  return {};
}

}  // namespace vrc::VRC_ISA
