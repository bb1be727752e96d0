// Lower bounds on distances, eight at a time, from something whose every point moves along a
// straight line, its chord, to something that stands still.
#pragma once

#include "../gaps.hpp"

namespace vrc::VRC_ISA {

// A box on its way from one pose to another. It stays within `blur` of the box halfway, moved by
// up to `shift` either way. Halfway, the axes are the means of those at the ends, so projecting on
// them never lengthens a distance; `blur` also covers their being less than orthonormal.
struct SweptBox8 {
  Box8 halfway;
  Vec8 shift;
  Float8 blur;
};

// The blur of boxes that turn by an angle whose half has this sine.
inline Float8 blur_of(const Vec8& half, Float8 sine) {
  return sqrt(dot(half, half)) * (sine + sine * sine);
}

// That sine, from half of the change in each of a frame's axes.
inline Float8 half_turn_sine(const Vec8& x, const Vec8& y, const Vec8& z) {
  return sqrt((dot(x, x) + dot(y, y) + dot(z, z)) * 0.5f);
}

inline SweptBox8 swept_between(const Box8& from, const Box8& to) {
  SweptBox8 swept{from, (to.center - from.center) * 0.5f, 0.f};
  swept.halfway.center = from.center + swept.shift;
  Vec8 turn[3];
  for (int i = 0; i < 3; ++i) {
    turn[i] = (to.axis[i] - from.axis[i]) * 0.5f;
    swept.halfway.axis[i] = from.axis[i] + turn[i];
  }
  swept.blur = blur_of(from.half, half_turn_sine(turn[0], turn[1], turn[2]));
  return swept;
}

// Along the face normals of both boxes.
inline Float8 swept_gap(const SweptBox8& a, const Box8& b) {
  FaceGaps gaps = face_gaps(a.halfway, b);
  return max(combined<true>(gaps.along_a - abs(a.halfway.along_axes(a.shift))),
             combined<true>(gaps.along_b - abs(b.along_axes(a.shift)))) -
         a.blur;
}

// Of two boxes that move during the same time.
inline Float8 swept_gap(const SweptBox8& a, const SweptBox8& b) {
  return swept_gap({a.halfway, a.shift - b.shift, a.blur + b.blur}, b.halfway);
}

// A triangle stays within the convex hull of its two ends.
struct SweptTriangle8 {
  Triangle8 from, to;

  Triangle8 halfway() const {
    return {(from[0] + to[0]) * 0.5f, (from[1] + to[1]) * 0.5f, (from[2] + to[2]) * 0.5f};
  }
};

// The heights of corners along an axis.
struct Extent8 {
  Float8 low, high;

  Extent8(const Vec8& axis, const Triangle8& t) {
    const Float8 h0 = dot(axis, t[0]), h1 = dot(axis, t[1]), h2 = dot(axis, t[2]);
    low = min(h0, h1, h2);
    high = max(h0, h1, h2);
  }
  Extent8(const Vec8& axis, const SweptTriangle8& t) : Extent8(axis, t.from) {
    const Extent8 end(axis, t.to);
    low = min(low, end.low);
    high = max(high, end.high);
  }

  Float8 gap_to(const Extent8& other) const { return max(low - other.high, other.low - high); }
  Float8 gap_to(Float8 center, Float8 half) const {
    return max(low - center, center - high) - half;
  }
};

// Along the box's axes and `normal`, between triangles, swept or not, and a box that moves by up
// to `shift` either way.
template <class Triangles>
inline Float8 gap_to_box(const Triangles& t, const Vec8& normal, const Box8& box,
                         const Vec8& shift) {
  const auto along = [&](const Vec8& axis, Float8 half) {
    return Extent8(axis, t).gap_to(dot(axis, box.center), half + abs(dot(axis, shift)));
  };
  const Vec8 along_box{along(box.axis[0], box.half.x), along(box.axis[1], box.half.y),
                       along(box.axis[2], box.half.z)};
  const Float8 along_normal = along(normal, dot(abs(box.along_axes(normal)), box.half));
  return max(combined<true>(along_box), along_normal / length_of(normal));
}

inline Float8 swept_gap(const SweptBox8& a, const Triangle8& b) {
  return gap_to_box(b, normal_of(b), a.halfway, a.shift) - a.blur;
}

inline Float8 swept_gap(const SweptTriangle8& a, const Box8& b) {
  return gap_to_box(a, normal_of(a.halfway()), b, {0.f, 0.f, 0.f});
}

// All corners are projected, so the bound holds however badly the axis was chosen.
inline Float8 swept_gap_along(const Vec8& axis, const SweptTriangle8& a, const Triangle8& b) {
  return Extent8(axis, a).gap_to(Extent8(axis, b)) / length_of(axis);
}

}  // namespace vrc::VRC_ISA
