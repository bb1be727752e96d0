// The closest points of two triangles (Ericson, "Real-Time Collision Detection", 5.1), without
// branches, so that the same code serves one pair in double and eight in single precision.
// Degenerate triangles count as their edges.
#pragma once

#include "simd.hpp"

namespace vrc::VRC_ISA {

template <class Vec>
struct Closest {
  using Scalar = typename Vec::Scalar;
  Scalar squared = kHugeFloat;
  Vec on_a{}, on_b{};

  void offer(const Vec& a, const Vec& b, Scalar penalty = 0.f) {
    const Scalar d = dot(a - b, a - b) + penalty;
    const auto pick = [&](const Vec& yes, const Vec& no) {
      return Vec{if_less(d, squared, yes.x, no.x), if_less(d, squared, yes.y, no.y),
                 if_less(d, squared, yes.z, no.z)};
    };
    on_a = pick(a, on_a);
    on_b = pick(b, on_b);
    squared = min(d, squared);
  }
};

template <class Vec>
struct Facet {
  using Scalar = typename Vec::Scalar;
  Vec edge[3], normal, inward[3];
  Scalar inverse_length[3], inverse_area;  // 1 / |edge|² and 1 / |normal|²
  const std::array<Vec, 3>& corner;

  explicit Facet(const std::array<Vec, 3>& t)
      : edge{t[1] - t[0], t[2] - t[1], t[0] - t[2]}, normal(cross(edge[0], edge[1])), corner(t) {
    inverse_area = 1.f / max(dot(normal, normal), 1e-36f);
    for (int i = 0; i < 3; ++i) {
      inward[i] = cross(normal, edge[i]);
      inverse_length[i] = 1.f / max(dot(edge[i], edge[i]), 1e-30f);
    }
  }

  Scalar height(const Vec& p) const { return dot(normal, p - corner[0]); }
  Vec project(const Vec& p) const { return p - normal * (height(p) * inverse_area); }
  // 0 if `p` is straight above the inside of a triangle that has an area, else huge.
  Scalar penalty(const Vec& p) const {
    const Scalar depth = min(min(dot(inward[0], p - corner[0]), dot(inward[1], p - corner[1])),
                             dot(inward[2], p - corner[2]));
    const Scalar shortest = min(min(inverse_length[0], inverse_length[1]), inverse_length[2]);
    const Scalar squared_width = dot(normal, normal) * shortest;
    return if_less(Scalar(0.f), min(depth, squared_width - 1e-16f), Scalar(0.f),
                   Scalar(kHugeFloat));
  }
};

// Right for triangles that do not cross.
template <class Vec>
inline Closest<Vec> closest_points(const std::array<Vec, 3>& a, const std::array<Vec, 3>& b) {
  using Scalar = typename Vec::Scalar;
  const auto clamp = [](Scalar s) { return min(max(s, 0.f), 1.f); };
  const Facet<Vec> fa(a), fb(b);
  Closest<Vec> best;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const Vec &u = fa.edge[i], &v = fb.edge[j];
      const Vec r = b[j] - a[i], n = cross(u, v);
      const Scalar uv = dot(u, v);
      Scalar s = clamp(dot(cross(r, v), n) / max(dot(n, n), 1e-36f));
      const Scalar t = clamp((s * uv - dot(v, r)) * fb.inverse_length[j]);
      s = clamp((t * uv + dot(u, r)) * fa.inverse_length[i]);
      best.offer(a[i] + u * s, b[j] + v * t);
    }
    best.offer(a[i], fb.project(a[i]), fb.penalty(a[i]));
    best.offer(fa.project(b[i]), b[i], fa.penalty(b[i]));
  }
  return best;
}

template <class Vec>
inline Vec closest_on_triangle(const Vec& point, const std::array<Vec, 3>& t) {
  const Facet<Vec> facet(t);
  Closest<Vec> best;
  for (int i = 0; i < 3; ++i) {
    const auto along = dot(facet.edge[i], point - t[i]) * facet.inverse_length[i];
    best.offer(point, t[i] + facet.edge[i] * min(max(along, 0.f), 1.f));
  }
  best.offer(point, facet.project(point), facet.penalty(point));
  return best.on_b;
}

using Triangle = std::array<Vec3, 3>;

// Where an edge of `a` passes through the inside of `b`, if one does.
inline std::optional<Vec3> piercing(const Triangle& a, const Triangle& b) {
  const Facet<Vec3> facet(b);
  const double height[3] = {facet.height(a[0]), facet.height(a[1]), facet.height(a[2])};
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    if ((height[i] < 0) == (height[j] < 0)) continue;
    const Vec3 point = a[i] + (a[j] - a[i]) * (height[i] / (height[i] - height[j]));
    if (facet.penalty(point) == 0) return point;
  }
  return {};
}

// A crossing that rounding hides from `piercing` lies on an edge, where closest_points finds it.
inline Closest<Vec3> triangle_distance(const Triangle& a, const Triangle& b) {
  std::optional<Vec3> point = piercing(a, b);
  if (!point) point = piercing(b, a);
  return point ? Closest<Vec3>{0, *point, *point} : closest_points(a, b);
}

}  // namespace vrc::VRC_ISA
