// From a shift that parts two bodies to one that is locally shortest, by sliding along their
// contacts (after Je, Tang, Lee, Lee and Kim, "PolyDepth", 2012).
#pragma once

#include "placed_pair.hpp"

namespace vrc::VRC_ISA {

// A walk along a straight line of shifts, to where the bodies are apart.
struct March {
  Vec3 start, way;                  // of unit length
  double length = 0;                // gone so far
  std::optional<HalfSpace> last{};  // the boundary on which it stands
  int steps = 0;

  Vec3 shift() const { return start + way * length; }

  // True if the bodies are apart here. Otherwise moves on past what overlaps.
  bool step(const PlacedPair& pair) {
    // A long march takes growing strides, so that it ends on any mesh.
    constexpr int kExactSteps = 256;
    const Vec3 here = shift();
    double stride;
    if (const auto faces = pair.crossing(here)) {
      const Piece piece = pair.piece(*faces);
      last = piece.beyond(way);
      stride = last->violation(here);
      piece.for_ways_out(here, [&](const HalfSpace& side) {
        const double rate = dot(side.normal, way), violation = side.violation(here);
        if (rate <= 0 || violation <= 0 || violation > stride * rate) return;
        stride = violation / rate;
        last = side;
      });
    } else if (const auto buried = pair.buried(here, way)) {
      stride = max(*buried, kTouch);
      last.reset();
    } else {
      return true;
    }
    const double least = ++steps > kExactSteps ? 0.02 * length + kTouch : kViolationSlack;
    if (stride < least) last.reset();
    length += max(stride, least);
    return false;
  }

  // True if the bodies come apart before `limit`.
  bool run(const PlacedPair& pair, double limit) {
    while (length < limit)
      if (step(pair)) return true;
    return false;
  }
};

// `parting.shift` parts the bodies. The rest of it, if any, are the contacts that hold it there.
inline Basis descend(const PlacedPair& pair, const March& parting) {
  constexpr int kMostRounds = 100;
  Vec3 shift = parting.shift();
  std::vector<HalfSpace> contacts;
  if (parting.last) contacts.push_back(*parting.last);
  const auto has_left = [&](const HalfSpace& side) {
    return pair.piece(side.faces).closest(shift).squared > kTouch * kTouch;
  };
  Basis basis;
  for (int round = 0; round < kMostRounds; ++round) {
    const auto goal = shortest_shift(contacts);
    if (!goal) break;
    basis = *goal;
    const double distance = norm(shift - basis.shift);
    if (distance < kViolationSlack) break;
    March back{basis.shift, unit(shift - basis.shift)};
    if (back.run(pair, distance)) {
      shift = back.shift();
      contacts.erase(std::remove_if(contacts.begin(), contacts.end(), has_left), contacts.end());
    } else if (!back.last) {
      break;
    }
    if (back.last) contacts.push_back(*back.last);
  }
  basis.shift = shift;
  return basis;
}

}  // namespace vrc::VRC_ISA
