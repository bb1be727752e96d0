// Lower bounds on distances, eight at a time, from separating axes. A negative gap is an overlap.
#pragma once

#include "closest_points.hpp"

namespace vrc::VRC_ISA {

// Metres by which single precision may misjudge a gap between two shapes.
inline double float_slack(const Shape& a, const Shape& b, const Transform& b_from_a) {
  return kFloatSlack * (a.radius + b.radius + sum(abs(b_from_a.origin)));
}

// Never too small, so that dividing by it never overstates a gap.
inline Float8 length_of(const Vec8& axis) { return sqrt(dot(axis, axis) + 1e-36f); }

struct Box8 {
  Vec8 center, axis[3], half;

  explicit Box8(const Boxes& b)
      : center(load(b.center)),
        axis{load(b.axis[0]), load(b.axis[1]), load(b.axis[2])},
        half(load(b.half)) {}
  // One box in all lanes.
  Box8(const Boxes& b, int i)
      : center(broadcast(b.center, i)),
        axis{broadcast(b.axis[0], i), broadcast(b.axis[1], i), broadcast(b.axis[2], i)},
        half(broadcast(b.half, i)) {}
  // Boxes along the axes of `frame`.
  Box8(const Vec8& centers, const Transform8& frame, const Vec8& halves)
      : center(centers), axis{frame.x, frame.y, frame.z}, half(halves) {}

  Vec8 along_axes(const Vec8& v) const {
    return {dot(axis[0], v), dot(axis[1], v), dot(axis[2], v)};
  }
};

// Gaps along three orthogonal axes add up by Pythagoras, which pays when distances are wanted.
template <bool kEuclidean>
inline Float8 combined(const Vec8& gap) {
  const Float8 widest = max(gap.x, gap.y, gap.z);
  if (!kEuclidean) return widest;
  const Vec8 apart{max(gap.x, 0.f), max(gap.y, 0.f), max(gap.z, 0.f)};
  return sqrt(dot(apart, apart)) + min(widest, 0.f);
}

// Along the face normals of each box.
struct FaceGaps {
  Vec8 along_a, along_b;
};

[[gnu::always_inline]] inline FaceGaps face_gaps(const Box8& a, const Box8& b) {
  const Vec8 offset = b.center - a.center;
  const Vec8 x = abs(a.along_axes(b.axis[0])), y = abs(a.along_axes(b.axis[1])),
             z = abs(a.along_axes(b.axis[2]));
  // Built in place: a copy of a Vec8 goes through memory in halves, which stalls the next load.
  return {
      abs(a.along_axes(offset)) - a.half - x * b.half.x - y * b.half.y - z * b.half.z,
      abs(b.along_axes(offset)) - b.half - Vec8{dot(x, a.half), dot(y, a.half), dot(z, a.half)}};
}

template <bool kEuclidean>
inline Float8 box_gap(const Box8& a, const Box8& b) {
  FaceGaps gaps = face_gaps(a, b);
  return max(combined<kEuclidean>(gaps.along_a), combined<kEuclidean>(gaps.along_b));
}

// Along the line between the centres: the best of all axes for boxes that are small and far apart.
inline Float8 center_gap(const Box8& a, const Box8& b) {
  const Vec8 offset = b.center - a.center;
  const Float8 extents =
      dot(abs(a.along_axes(offset)), a.half) + dot(abs(b.along_axes(offset)), b.half);
  return (dot(offset, offset) - extents) / length_of(offset);
}

using Triangle8 = std::array<Vec8, 3>;

inline Triangle8 triangles_of(const Leaf& leaf) {
  return {load(leaf.corner[0]), load(leaf.corner[1]), load(leaf.corner[2])};
}
// One triangle in all lanes.
inline Triangle8 broadcast_triangle(const Lanes3* corners, int lane) {
  return {broadcast(corners[0], lane), broadcast(corners[1], lane), broadcast(corners[2], lane)};
}

inline Vec8 normal_of(const Triangle8& t) { return cross(t[1] - t[0], t[2] - t[0]); }

// Along the box's axes and the triangle's normal.
template <bool kEuclidean>
inline Float8 triangle_box_gap(const Triangle8& triangle, const Box8& box) {
  const Triangle8 t{box.along_axes(triangle[0] - box.center),
                    box.along_axes(triangle[1] - box.center),
                    box.along_axes(triangle[2] - box.center)};
  const auto gap = [](Float8 a, Float8 b, Float8 c) { return max(min(a, b, c), -max(a, b, c)); };
  const Vec8 along_box =
      Vec8{gap(t[0].x, t[1].x, t[2].x), gap(t[0].y, t[1].y, t[2].y), gap(t[0].z, t[1].z, t[2].z)} -
      box.half;
  const Vec8 n = normal_of(t);
  const Float8 along_normal = gap(dot(n, t[0]), dot(n, t[1]), dot(n, t[2])) - dot(abs(n), box.half);
  return max(combined<kEuclidean>(along_box), along_normal / length_of(n));
}

// All six corners are projected, so the bound holds however badly the axis was rounded.
inline Float8 gap_along(const Vec8& axis, const Triangle8& a, const Triangle8& b) {
  const Float8 a0 = dot(axis, a[0]), a1 = dot(axis, a[1]), a2 = dot(axis, a[2]);
  const Float8 b0 = dot(axis, b[0]), b1 = dot(axis, b[1]), b2 = dot(axis, b[2]);
  return max(min(a0, a1, a2) - max(b0, b1, b2), min(b0, b1, b2) - max(a0, a1, a2)) /
         length_of(axis);
}

inline Float8 plane_gap(const Triangle8& a, const Triangle8& b) {
  return max(gap_along(normal_of(a), a, b), gap_along(normal_of(b), a, b));
}

// With plane_gap, positive for any two triangles that are apart and not in one plane.
inline Float8 edge_gap(const Triangle8& a, const Triangle8& b) {
  Float8 gap = -kHugeFloat;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j)
      gap = max(gap, gap_along(cross(a[(i + 1) % 3] - a[i], b[(j + 1) % 3] - b[j]), a, b));
  return gap;
}

// Along the line between the closest points: the distance itself, up to rounding.
inline Float8 closest_gap(const Triangle8& a, const Triangle8& b) {
  const Closest<Vec8> closest = closest_points(a, b);
  return gap_along(closest.on_b - closest.on_a, a, b);
}

}  // namespace vrc::VRC_ISA
