// The penetration depth of two bodies of any shape: a short shift of the second that parts them.
// Every shift that is returned was tested to do so.
#pragma once

#include "branching.hpp"
#include "seeds.hpp"

namespace vrc::VRC_ISA {

// The search ends at the first shift that is no longer than `enough`. Once all are known to be
// longer than `hopeless`, it may return a lower bound in place of a shift that parts the bodies.
inline Basis parting_shift(const PlacedPair& pair, double enough, double hopeless = kInfinity) {
  Branching branching(pair);
  const auto least = branching.run(pair.has_balls() ? kInfinity : hopeless);
  if (!least) return SeedSearch(pair, branching.tried()).run(enough);
  return pair.has_balls() ? descend(pair, *least) : *least;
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
  return norm(parting_shift(pair, length, length).shift) > length;
}

}  // namespace vrc::VRC_ISA
