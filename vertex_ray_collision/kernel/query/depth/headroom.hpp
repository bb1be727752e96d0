// The least shift may end in the very tip of a pocket, where going any farther the same way meets
// another wall. Callers do go a little farther, so such a shift is moved to where they can.
#pragma once

#include "placed_pair.hpp"

namespace vrc::VRC_ISA {

// Returns `least` itself unless it lacks headroom and a shift close by has it.
inline Basis with_headroom(const PlacedPair& pair, const Basis& least) {
  // Metres: the bodies stay kClear apart from kNear to kFar beyond the shift. All three shrink with
  // a shift shorter than kFullLength, so that its direction hardly changes.
  constexpr double kNear = 1e-5, kFar = 1e-4, kClear = 2 * kTouch, kFullLength = 0.01;
  constexpr int kMostRounds = 12;
  const double length = norm(least.shift), scale = min(length / kFullLength, 1);
  if (least.count == 0 || length < kFar) return least;
  const Vec3 way = unit(least.shift);
  // Past the hulls there is no other wall.
  if (pair.has_exact_hulls() && dot(way, pair.farthest_corner(way).shift) < length) return least;

  std::vector<HalfSpace> sides;
  const auto add = [&](HalfSpace side) {
    const double rate = dot(side.normal, way);
    side.offset += scale * max(kClear - min(rate * kNear, rate * kFar), 0);
    sides.push_back(side);
  };
  for (int i = 0; i < least.count; ++i) add(least.sides[i]);
  for (int round = 0; round < kMostRounds; ++round) {
    const auto moved = shortest_shift(sides);
    if (!moved || norm(moved->shift - least.shift) > 0.1 * length) break;
    const bool is_same = norm(moved->shift - least.shift) < kViolationSlack;
    auto faces = pair.crossing(moved->shift + unit(moved->shift) * (scale * kFar));
    if (!faces && is_same) break;
    if (!faces) faces = pair.crossing(moved->shift);
    if (!faces) return pair.is_buried(moved->shift) ? least : *moved;
    HalfSpace widest = pair.piece(*faces).beyond(way);
    pair.piece(*faces).for_each_way_out(least.shift, [&](const HalfSpace& side) {
      if (side.violation(least.shift) < widest.violation(least.shift)) widest = side;
    });
    add(widest);
  }
  return least;
}

}  // namespace vrc::VRC_ISA
