// Remembers where a pair was nearest lately, so that it is held at several places at once.
//
// A distance has one pair of nearest points. A flat face rests on several, and so does a hand in a
// corner of one mesh or cloud. Held at one place at a time, they would rock from each to the next.
#pragma once

#include "near_pairs.hpp"

namespace vrc::control {

class Planes {
 public:
  // Keeps the planes of the `limiting` pairs. `near` was measured at `place`.
  void remember(const NearPairs& near, const Vector& place, const std::vector<NamePair>& limiting) {
    for (const NearPair& it : near)
      if (std::count(limiting.begin(), limiting.end(), it.pair))
        kept_.push_back({it.pair, place, it.distance, it.gradient});
  }

  // Returns `near` with a further row for each plane. A plane rises with the way from where it was
  // measured. So its points soon are the nearest again and renew it, unless its wall has ended.
  NearPairs recall(NearPairs near, const Vector& place) {
    std::vector<Plane> kept;
    for (auto plane = kept_.rbegin(); plane != kept_.rend(); ++plane) {
      const auto is_own = [&](const NearPair& it) { return it.pair == plane->pair; };
      const auto measured = std::find_if(near.begin(), near.end(), is_own);
      if (measured == near.end()) continue;
      const Vector way = place - plane->place;
      const double length = std::sqrt(dot(way, way));
      const double distance =
          plane->distance + dot(plane->gradient, way) + kCurvature * (length * length);
      const bool is_new = std::none_of(near.begin(), near.end(), [&](const NearPair& it) {
        return is_own(it) &&
               largest_magnitude(it.gradient - plane->gradient) <= kSameGradient + length;
      });
      if (!is_new || length >= kStale || distance <= measured->distance - kEnded) continue;
      NearPair row = *measured;
      row.distance = distance;
      row.gradient = plane->gradient;
      near.push_back(std::move(row));
      kept.insert(kept.begin(), std::move(*plane));
    }
    kept_ = std::move(kept);
    return near;
  }

 private:
  static constexpr double kSameGradient = 2e-3;  // metres per radian
  static constexpr double kCurvature = 0.25;     // metres per radian²; about what a distance bends
  static constexpr double kStale = 0.05;         // radians from where a plane was measured
  static constexpr double kEnded = 5e-5;  // metres that it may pass below the measured distance

  // A pair's distance near one place in joint space.
  struct Plane {
    NamePair pair;
    Vector place;
    double distance;
    Vector gradient;
  };

  std::vector<Plane> kept_;  // oldest first
};

}  // namespace vrc::control
