// The shortest vector in an intersection of half-spaces. At most three of them decide it, and
// adding one that it violates makes it longer (Matoušek, Sharir and Welzl, "A subexponential bound
// for linear programming", 1996).
#pragma once

#include "../simd.hpp"

namespace vrc::VRC_ISA {

// One face of each of two shapes; `shapes` says which two.
struct FacePair {
  uint32_t shapes, face_a, face_b;
};

// The shifts of the second body that keep two faces apart along `normal`.
struct HalfSpace {
  Vec3 normal;
  double offset;
  FacePair faces;

  double violation(const Vec3& shift) const { return offset - dot(normal, shift); }
};

// Metres by which a shift may violate a half-space through rounding.
constexpr double kViolationSlack = 2e-9;

// A shortest shift with the half-spaces that decide it: it is the weighted sum of their normals.
struct Basis {
  Vec3 shift;
  int count = 0;
  HalfSpace sides[3];
  double weights[3];

  // The basis of these half-spaces and one that `shift` violates; nothing if they share no point.
  std::optional<Basis> with(const HalfSpace& added) const {
    for (const unsigned kept : {0u, 1u, 2u, 4u, 3u, 5u, 6u}) {
      if (kept >> count) continue;
      Basis next;
      next.sides[next.count++] = added;
      for (unsigned rest = kept; rest;) next.sides[next.count++] = sides[pop_lane(rest)];
      if (next.solve() && admits(next.shift)) return next;
    }
    return {};
  }

 private:
  bool admits(const Vec3& other) const {
    for (int i = 0; i < count; ++i)
      if (sides[i].violation(other) > kViolationSlack) return false;
    return true;
  }

  // Puts `shift` on all the boundaries. False if one of them would have to pull.
  bool solve() {
    if (count == 1) {
      weights[0] = sides[0].offset;
      shift = sides[0].normal * weights[0];
      return weights[0] >= 0;
    }
    const Vec3 &u = sides[0].normal, &v = sides[1].normal;
    const Vec3 w = count == 3 ? sides[2].normal : cross(u, v);
    const double volume = dot(cross(u, v), w);
    if (std::abs(volume) < 1e-12) return false;
    const Vec3 dual[3] = {cross(v, w), cross(w, u), cross(u, v)};
    shift = {};
    for (int i = 0; i < count; ++i) shift = shift + dual[i] * (sides[i].offset / volume);
    for (int i = 0; i < count; ++i) {
      weights[i] = dot(dual[i], shift) / volume;
      if (weights[i] < 0) return false;
    }
    return true;
  }
};

// Nothing if the half-spaces share no point.
inline std::optional<Basis> shortest_shift(const std::vector<HalfSpace>& sides) {
  constexpr int kMostRounds = 64;
  std::optional<Basis> basis = Basis{};
  for (int round = 0; basis && round < kMostRounds; ++round) {
    const HalfSpace* worst = nullptr;
    double most = kViolationSlack;
    for (const HalfSpace& side : sides) {
      const double violation = side.violation(basis->shift);
      if (violation <= most) continue;
      most = violation;
      worst = &side;
    }
    if (!worst) return basis;
    basis = basis->with(*worst);
  }
  return {};
}

}  // namespace vrc::VRC_ISA
