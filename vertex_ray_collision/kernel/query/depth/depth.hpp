// The penetration depth of two bodies of any shape: a short shift of the second that parts them.
// Every shift that is returned was tested to do so.
#pragma once

#include "descent.hpp"
#include "hulls.hpp"

namespace vrc::VRC_ISA {

class DepthSearch {
 public:
  // With `enough`, the search ends at the first shift that is no longer. With `hopeless`, it ends
  // once all are known to be longer, and returns a lower bound in place of a shift that parts.
  explicit DepthSearch(const PlacedPair& pair, double enough = 0, double hopeless = kInfinity)
      : pair_(pair), enough_(enough), hopeless_(pair.has_balls() ? kInfinity : hopeless) {}

  Basis run() {
    if (const auto least = branch_and_bound()) {
      if (!pair_.has_balls()) return *least;
      return descend(pair_, least->shift, {least->sides, least->sides + least->count});
    }
    March from_hulls{{}, HullSearch(pair_).way_out()};
    from_hulls.run(pair_, kInfinity);
    Basis best = descend(pair_, from_hulls);
    std::vector<March> marches = seeds();
    std::vector<Vec3> known = {unit(best.shift)};
    // The shortest march goes next. One that ends somewhat above the best may still descend below.
    constexpr double kPromising = 1.3, kStride = 1.3, kSameWay = 0.95;
    while (!marches.empty() && norm(best.shift) > enough_) {
      const auto next = std::min_element(marches.begin(), marches.end(), is_shorter);
      if (next->length > kPromising * norm(best.shift)) break;
      const double before = next->length;
      if (!next->step(pair_)) {
        next->length = max(next->length, kStride * before);
        continue;
      }
      March parting{{}, next->way, next->length};
      marches.erase(next);
      const auto is_same = [&](const Vec3& way) { return dot(way, parting.way) > kSameWay; };
      if (parting.length >= norm(best.shift) && std::any_of(known.begin(), known.end(), is_same))
        continue;
      const Basis found = descend(pair_, parting);
      known.push_back(parting.way);
      known.push_back(unit(found.shift));
      if (norm(found.shift) < norm(best.shift)) best = found;
    }
    return best;
  }

 private:
  struct Branch {
    double length;
    uint32_t basis;

    bool operator<(const Branch& other) const { return length > other.length; }
  };

  static bool is_shorter(const March& a, const March& b) { return a.length < b.length; }

  // A shift must leave each piece by one of its facets. Trying the shortest first finds the least
  // of all, and for most shallow contacts it does so within a few pieces. Balls have no
  // facets, so among them the result is only a good start.
  std::optional<Basis> branch_and_bound() {
    constexpr size_t kMostPieces = 40;
    std::vector<Basis> bases(1);
    bases.reserve(64);
    std::vector<Branch> open = {{0, 0}};
    while (!open.empty() && tried_.size() < kMostPieces) {
      std::pop_heap(open.begin(), open.end());
      const Basis basis = bases[open.back().basis];
      open.pop_back();
      const auto is_same = [&](const Vec3& shift) {
        return largest(abs(shift - basis.shift)) < kViolationSlack;
      };
      if (std::any_of(tried_.begin(), tried_.end(), is_same)) continue;
      tried_.push_back(basis.shift);
      if (norm(basis.shift) > hopeless_) return basis;
      const auto faces = pair_.crossing(basis.shift);
      if (!faces) return pair_.is_buried(basis.shift) ? std::nullopt : std::optional(basis);
      pair_.piece(*faces).for_ways_out(basis.shift, [&](const HalfSpace& side) {
        const auto next = basis.with(side);
        if (!next) return;
        open.push_back({norm(next->shift), uint32_t(bases.size())});
        std::push_heap(open.begin(), open.end());
        bases.push_back(*next);
      });
    }
    return {};
  }

  // The ways that branching took last, and ways all round that line up with each body.
  std::vector<March> seeds() const {
    std::vector<March> marches;
    const double lower_bound = norm(tried_.back());
    const auto add = [&](const Vec3& toward, double least_angle) {
      if (dot(toward, toward) == 0) return;
      const Vec3 way = unit(toward);
      const double same = std::cos(least_angle);
      for (const March& march : marches)
        if (dot(march.way, way) > same) return;
      marches.push_back({{}, way, lower_bound});
    };
    const Rotation &a = pair_.first[0].pose.rotation, &b = pair_.second[0].pose.rotation;
    for (const Vec3& axis : {a.x, a.y, a.z, b.x, b.y, b.z}) {
      add(axis, 0.02);
      add(axis * -1, 0.02);
    }
    for (size_t i = tried_.size(); i-- > tried_.size() / 2;) add(tried_[i], 0.25);
    for (const double x : {-1, 0, 1})
      for (const double y : {-1, 0, 1})
        for (const double z : {-1, 0, 1}) add(b * Vec3{x, y, z}, 0.25);
    return marches;
  }

  const PlacedPair& pair_;
  const double enough_, hopeless_;
  std::vector<Vec3> tried_;
};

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

// The signed distance, if it is at most `reach`. One above that may be left out, or come out too
// low while still above it.
inline std::optional<SignedGap> signed_gap(const PlacedPair& pair, double reach) {
  const auto gap = pair.gap({}, max(reach, kTouch));
  if (pair.overlaps({}, gap)) return parted_by(pair, DepthSearch(pair, max(-reach, 0)).run());
  if (!gap) return {};
  return apart_by(*gap);
}

// Whether overlapping bodies are at least `allowed` deep in each other, as signed_gap would say.
inline bool is_deeper(const PlacedPair& pair, double allowed) {
  const double length = allowed + kSkin;
  return norm(DepthSearch(pair, length, length).run().shift) > length;
}

}  // namespace vrc::VRC_ISA
