// From a shift that parts two bodies to one that is locally shortest, by sliding along their
// contacts (after Je, Tang, Lee, Lee and Kim, "PolyDepth", 2012).
#pragma once

#include "placed_pair.hpp"

namespace vrc::VRC_ISA {

// A walk along a straight line of shifts, to where the bodies are apart.
struct March {
  Vec3 start, way;                  // the way has unit length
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
      piece.for_each_way_out(here, [&](const HalfSpace& side) {
        const double rate = dot(side.normal, way), violation = side.violation(here);
        if (rate <= 0 || violation <= 0 || violation > stride * rate) return;
        stride = violation / rate;
        last = side;
      });
    } else if (const auto buried = pair.buried(here, way)) {
      stride = max(buried->length, kTouch);
      last.reset();
    } else {
      return true;
    }
    ++steps;
    const double least = steps > kExactSteps ? 0.02 * length + kTouch : kViolationSlack;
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

// `shift` parts the bodies, at the `contacts` that are known. The result's half-spaces, if any, are
// the contacts that hold its shift where it is. With `least_gain`, the descent ends early once a
// round promises less than that share of the length.
inline Basis descend(const PlacedPair& pair, Vec3 shift, std::vector<HalfSpace> contacts,
                     double least_gain = 0) {
  constexpr int kMostRounds = 100;
  // A facet binds only while it touches. A tangent plane rolls along with the shift.
  const auto update_contacts = [&] {
    size_t kept = 0;
    for (const HalfSpace& side : contacts) {
      const Piece piece = pair.piece(side.faces);
      if (const auto tangent = piece.tangent(shift))
        contacts[kept++] = *tangent;
      else if (piece.touches(shift))
        contacts[kept++] = side;
    }
    contacts.resize(kept);
  };
  update_contacts();
  Basis basis;
  for (int round = 0; round < kMostRounds; ++round) {
    const auto goal = shortest_shift(contacts);
    if (!goal) break;
    basis = *goal;
    const double distance = norm(shift - basis.shift);
    if (distance < kViolationSlack) break;
    if (least_gain > 0 && norm(basis.shift) > (1 - least_gain) * norm(shift)) break;
    March back{basis.shift, unit(shift - basis.shift)};
    if (back.run(pair, distance)) {
      shift = back.shift();
      update_contacts();
    } else if (!back.last) {
      break;
    }
    if (back.last)
      contacts.push_back(pair.piece(back.last->faces).tangent(shift).value_or(*back.last));
  }
  basis.shift = shift;
  return basis;
}

// From the end of a march that has parted the bodies.
inline Basis descend(const PlacedPair& pair, const March& march, double least_gain = 0) {
  std::vector<HalfSpace> contacts;
  if (march.last) contacts.push_back(*march.last);
  return descend(pair, march.shift(), std::move(contacts), least_gain);
}

// From a shift that parts the bodies, but may not be a minimum yet.
inline Basis descend(const PlacedPair& pair, const Basis& from) {
  return descend(pair, from.shift, {from.sides, from.sides + from.count});
}

}  // namespace vrc::VRC_ISA
