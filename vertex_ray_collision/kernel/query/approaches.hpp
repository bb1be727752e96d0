// The pairs that are nearer than they have ever been, in a series of worlds. What was learnt of a
// pair in an earlier world nearly always shows, without a search, that it is not.
#pragma once

#include "bodies.hpp"
#include "depth/headroom.hpp"

namespace vrc::VRC_ISA {

class ApproachSearch {
 public:
  ApproachSearch(const World& world, Approaches& known, double limit, Watchdog& watchdog)
      : stage_(world, nullptr), known_(known), limit_(min(limit, kFarthest)) {
    pair_.watchdog = &watchdog;
  }

  std::vector<Nearer> run() {
    std::vector<Nearer> found;
    ++known_.round;
    for (const Candidate& c : stage_.candidates([this](uint32_t) { return limit_; })) {
      PairHistory& history = history_of(stage_.bodies(c));
      const double bound = min(limit_, history.least - kResolution);
      if (history.round == known_.round || c.gap > max(bound, 0) + kTouch) continue;
      history.round = known_.round;
      place_bodies(stage_, c, pair_);
      if (has_moved_too_little(history, bound) || is_parted_by_plane(history, bound)) continue;
      pair_.watchdog->check();
      measure(history, bound);
      if (history.floor > bound) continue;
      history.least = history.floor;
      found.push_back({stage_.bodies(c), history.least, stage_.padding(c), !is_obstacle(c.b)});
    }
    return found;
  }

 private:
  // Metres by which a pair must come nearer, so that rounding alone is no approach.
  static constexpr double kResolution = 1e-6;
  // Metres beyond its bound for which a pair is still measured, for the sake of later worlds.
  static constexpr double kLookahead = 0.1;

  // A pair starts afresh when either of its slots holds another body.
  PairHistory& history_of(const BodyPair& bodies) {
    PairHistory& history = known_.of(bodies);
    const auto &a = stage_.world.slots[bodies.a].body, &b = stage_.world.slots[bodies.b].body;
    const auto is = [](const auto& seen, const auto& body) {
      return !seen.owner_before(body) && !body.owner_before(seen);
    };
    if (!is(history.first, a) || !is(history.second, b)) history = {a, b};
    return history;
  }

  const Transform& second_pose() const { return pair_.second[0].pose; }
  Transform second_from_first() const { return second_pose().undo(pair_.first[0].pose); }

  // No point of the first body has gone far enough, as the second sees it, to close the gap.
  bool has_moved_too_little(const PairHistory& history, double bound) const {
    double radius = 0;
    const Vec3 origin = pair_.first[0].pose.origin;
    for (const PlacedShape& placed : pair_.first)
      radius = max(radius, norm(placed.pose.origin - origin) + placed.shape->radius);
    const double way = displacement(second_from_first(), history.second_from_first, radius);
    return history.floor - way > (way < kStill ? bound : max(bound, 0));
  }

  // The gap between the bodies along any direction is at most their signed distance.
  bool is_parted_by_plane(PairHistory& history, double bound) const {
    if (dot(history.normal, history.normal) == 0) return false;
    const Vec3 normal = second_pose().rotation * history.normal;
    double front = -kInfinity, back = kInfinity;
    for (const PlacedShape& placed : pair_.first)
      front = max(front, dot(normal, placed.farthest(normal)));
    for (const PlacedShape& placed : pair_.second)
      back = min(back, dot(normal, placed.farthest(normal * -1)));
    if (back - front <= bound) return false;
    note(history, back - front);
    return true;
  }

  // Sets the floor to the signed distance, or to a lower bound on it that is above `bound`.
  void measure(PairHistory& history, double bound) const {
    const double reach = max(bound, 0) + kLookahead;
    const auto gap = pair_.gap({}, bound < 0 ? kTouch : reach);
    if (pair_.overlaps({}, gap)) return measure_depth(history, max(-bound, 0));
    if (!gap) return note(history, bound < 0 ? 0 : reach);
    note(history, gap->distance);
    history.normal = second_pose().rotation.undo(apart_by(*gap).normal);
  }

  void measure_depth(PairHistory& history, double enough) const {
    const double shorter = enough - kResolution / 2;
    const Vec3 shift = second_pose().rotation * history.normal * shorter;
    if (shorter > 0 && !pair_.crossing(shift) && !pair_.is_buried(shift))
      return note(history, -shorter);
    const Basis least = parting_shift(pair_, enough);
    const bool is_deeper = norm(least.shift) > enough;
    const SignedGap gap = parted_by(pair_, is_deeper ? with_headroom(pair_, least) : least);
    note(history, gap.distance);
    history.normal = second_pose().rotation.undo(gap.normal);
  }

  void note(PairHistory& history, double floor) const {
    history.floor = floor;
    history.second_from_first = second_from_first();
  }

  Stage stage_;
  Approaches& known_;
  const double limit_;
  PlacedPair pair_;
};

inline std::vector<Nearer> nearer(const World& world, Approaches& known, double limit,
                                  Watchdog& watchdog) {
  return ApproachSearch(world, known, limit, watchdog).run();
}

}  // namespace vrc::VRC_ISA
