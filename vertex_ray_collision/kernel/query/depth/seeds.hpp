// A short shift that parts two bodies, as the best of descents from many directions.
#pragma once

#include "descent.hpp"
#include "inner_balls.hpp"

namespace vrc::VRC_ISA {

class SeedSearch {
 public:
  // `tried` are the shifts at which branching gave up. No shift parts the bodies that is shorter
  // than those, or than `lower_bound`.
  SeedSearch(const PlacedPair& pair, const std::vector<Basis>& tried, double lower_bound)
      : pair_(pair), lower_bound_(max(norm(tried.back().shift), lower_bound)) {
    const Rotation &a = pair.first[0].pose.rotation, &b = pair.second[0].pose.rotation;
    for (const Vec3& axis : {a.x, a.y, a.z, b.x, b.y, b.z}) {
      add_seed(axis, kParallel);
      add_seed(axis * -1, kParallel);
    }
    for (size_t i = tried.size(); i-- > tried.size() / 2;) add_seed(tried[i].shift, kNearby);
    for (const double x : {-1, 0, 1})
      for (const double y : {-1, 0, 1})
        for (const double z : {-1, 0, 1}) add_seed(b * Vec3{x, y, z}, kNearby);
  }

  // Ends at the first shift that is no longer than `enough`.
  Basis run(const Vec3& way_of_hulls, double enough) {
    March from_hulls{{}, way_of_hulls, lower_bound_};
    from_hulls.run(pair_, kInfinity);
    descend_from(from_hulls);
    // The shortest march goes next. One that ends somewhat above the best may descend below it.
    constexpr double kPromising = 1.3, kStride = 1.3;
    const auto is_shorter = [](const Seed& a, const Seed& b) { return a.next < b.next; };
    while (!seeds_.empty() && length_ > enough && !is_proved(length_, lower_bound_)) {
      const auto seed = std::min_element(seeds_.begin(), seeds_.end(), is_shorter);
      if (seed->next > kPromising * length_) break;
      March probe{{}, seed->march.way, seed->next};
      if (!probe.step(pair_)) {
        seed->march = probe;
        seed->next = max(probe.length, kStride * seed->next);
        continue;
      }
      March exact = seed->march;
      seeds_.erase(seed);
      if (probe.length >= length_ && is_explored(probe.way)) continue;
      descend_from(exact.run(pair_, probe.length) ? exact : probe);
    }
    return length_ > enough ? descend(pair_, best_) : best_;
  }

 private:
  // Cosines of the angles within which two ways count as one.
  static constexpr double kParallel = 0.9998, kNearby = 0.96;

  struct Seed {
    March march;  // as far as the bodies were seen to overlap
    double next;  // the length to try next
  };

  void add_seed(const Vec3& toward, double same) {
    if (dot(toward, toward) == 0) return;
    const Vec3 way = unit(toward);
    for (const Seed& seed : seeds_)
      if (dot(seed.march.way, way) > same) return;
    seeds_.push_back({{{}, way, lower_bound_}, lower_bound_});
  }

  bool is_explored(const Vec3& way) const {
    for (const Vec3& other : explored_)
      if (dot(way, other) > kNearby) return true;
    return false;
  }

  // Only the best of all descents is taken to its very end.
  void descend_from(const March& parting) {
    constexpr double kLeastGain = 2e-3;
    const Basis found = descend(pair_, parting, kLeastGain);
    explored_.push_back(parting.way);
    explored_.push_back(unit(found.shift));
    if (norm(found.shift) >= length_) return;
    const bool is_new = norm(found.shift) < 0.8 * length_;
    best_ = found;
    length_ = norm(found.shift);
    if (!is_new || !found.count) return;
    const Vec3 on_a = pair_.piece(found.sides[0].faces).point_on_a(found.shift);
    lower_bound_ = max(lower_bound_, depth_by_inner_balls(pair_, on_a, found.shift));
    if (!is_proved(length_, lower_bound_)) skip_chords(on_a - found.shift * 0.5);
  }

  // If a point is inside both bodies, they overlap for as long as a line through it does in both.
  // Two rays then save a march many steps.
  void skip_chords(const Vec3& point) {
    const PlacedShape *a = solid_at(pair_.first, point), *b = solid_at(pair_.second, point);
    if (!a || !b) return;
    for (Seed& seed : seeds_) {
      const Vec3 way = seed.march.way;
      const double chord = to_surface(*a, point, way) + to_surface(*b, point, way * -1);
      if (chord > seed.march.length) seed.march = {{}, way, chord};
      seed.next = max(seed.next, chord);
    }
  }

  const PlacedPair& pair_;
  double lower_bound_;
  std::vector<Seed> seeds_;
  std::vector<Vec3> explored_;
  Basis best_;
  double length_ = kInfinity;  // of the best shift
};

}  // namespace vrc::VRC_ISA
