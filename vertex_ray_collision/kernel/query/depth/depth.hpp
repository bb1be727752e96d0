// The penetration depth of two bodies of any shape: a short shift of the second that parts them.
// Every shift that is returned was tested to do so.
#pragma once

#include "branching.hpp"
#include "hulls.hpp"
#include "seeds.hpp"

namespace vrc::VRC_ISA {

// The local minimum at or near the hulls' way out, along which the bodies overlap for
// `lower_bound`.
inline Basis leave_by(const PlacedPair& pair, const HullExit& exit, double lower_bound) {
  if (const auto faces = exit.is_least ? pair.crossing(exit.shift()) : std::nullopt)
    return *Basis{}.with({exit.way, exit.depth + kSkin, *faces});
  March march{{}, exit.way, lower_bound};
  march.run(pair, kInfinity);
  return descend(pair, march);
}

// The search ends at the first shift that is no longer than `enough`. Once all are known to be
// longer than `hopeless`, it may return a lower bound in place of a shift that parts the bodies.
inline Basis parting_shift(const PlacedPair& pair, double enough, double hopeless = kInfinity) {
  std::optional<HullExit> exit;
  double lower_bound = 0;
  if (pair.has_exact_hulls()) {
    exit = HullSearch(pair).run();
    lower_bound =
        pair.is_convex() ? exit->at_least : depth_by_inner_balls(pair, exit->on_a, exit->shift());
    if (is_proved(exit->depth, lower_bound)) return leave_by(pair, *exit, lower_bound);
  }
  // Where the bounds are far apart, the seeds need all the ways that branching can suggest.
  const double milestone = exit && lower_bound > exit->depth / 2 ? lower_bound / 2 : 0;
  Branching branching(pair);
  const auto least = branching.run(pair.has_balls() ? kInfinity : hopeless, milestone);
  if (least) return pair.has_balls() ? descend(pair, *least) : *least;
  if (!exit) exit = HullSearch(pair).run();
  return SeedSearch(pair, branching.tried(), lower_bound).run(exit->way, enough);
}

// How two bodies lie to each other. on_b - on_a is distance times normal.
struct SignedGap {
  double distance;  // negative: a depth
  Vec3 normal, on_a, on_b;
  // Where several contacts hold the bodies, turning the second about on_a changes the distance
  // too, at this rate.
  Vec3 moment;
};

inline SignedGap apart_by(const Gap& gap) {
  return {gap.distance, unit(gap.on_b - gap.on_a), gap.on_a, gap.on_b, {}};
}

// For a shift that parts overlapping bodies. The points are those of the contact that bears most.
inline SignedGap parted_by(const PlacedPair& pair, const Basis& basis) {
  const double length = norm(basis.shift), depth = max(length - kSkin, 0);
  SignedGap result{0 - depth, length > 0 ? unit(basis.shift) : Vec3{0, 0, 1}, {}, {}, {}};
  Vec3 points[3];
  double heaviest = -1;
  for (int i = 0; i < basis.count; ++i) {
    points[i] = pair.piece(basis.sides[i].faces).point_on_a(basis.shift);
    if (basis.weights[i] <= heaviest) continue;
    heaviest = basis.weights[i];
    result.on_a = points[i];
  }
  if (basis.count == 0) result.on_a = pair.gap(basis.shift, kInfinity).value_or(Gap{}).on_a;
  for (int i = 0; i < basis.count; ++i) {
    const Vec3 force = basis.sides[i].normal * (basis.weights[i] / length);
    result.moment = result.moment + cross(points[i] - result.on_a, force);
  }
  result.on_b = result.on_a - result.normal * depth;
  return result;
}

// The signed distance; it may be left out if the bodies are over `reach` apart.
inline std::optional<SignedGap> signed_gap(const PlacedPair& pair, double reach) {
  const auto gap = pair.gap({}, max(reach, kTouch));
  if (pair.overlaps({}, gap)) return parted_by(pair, parting_shift(pair, 0));
  if (!gap) return {};
  return apart_by(*gap);
}

// Whether overlapping bodies are at least `allowed` deep in each other, as signed_gap would say.
inline bool is_deeper(const PlacedPair& pair, double allowed) {
  const double length = allowed + kSkin;
  // A few pieces settle most pairs sooner than the hulls, unless it is a close call.
  if (const auto least =
          pair.has_exact_hulls() ? Branching(pair).run(length, kInfinity) : std::nullopt) {
    const double lower_bound = norm(least->shift);
    if (lower_bound > length || !is_proved(length, lower_bound)) return lower_bound > length;
  }
  return norm(parting_shift(pair, length, length).shift) > length;
}

}  // namespace vrc::VRC_ISA
