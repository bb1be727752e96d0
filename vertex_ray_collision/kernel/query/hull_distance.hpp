// The distance between the convex hulls of two meshes (Gilbert, Johnson and Keerthi, "A fast
// procedure for computing the distance between complex objects in three-dimensional space", 1988).
// It takes any meshes, one pair at a time. For many pairs of primitives, see primitive_gaps.hpp.
#pragma once

#include "support.hpp"

namespace vrc::VRC_ISA {

// A corner of the Minkowski difference: a point of the first body less one of the second.
struct Corner {
  Vec3 shift, on_a;
};

// Up to three corners, and the point between them that is nearest to the origin.
struct Simplex {
  Corner corners[3];
  int count;
  Vec3 nearest;

  // False if the origin is inside the tetrahedron. The corner must be nearer than `nearest` along
  // it, so that it is one of those that stay.
  bool add(const Corner& p) {
    const Corner q = corners[0], r = corners[1], s = corners[2];
    if (count == 1)
      set_edge(p, q);
    else if (count == 2)
      set_triangle(p, q, r);
    else
      return set_tetrahedron(p, q, r, s);
    return true;
  }

  // How much of each corner goes into `nearest`.
  Vec3 weights() const {
    const Vec3 &p = corners[0].shift, u = corners[1].shift - p, v = corners[2].shift - p;
    const Vec3 offset = nearest - p;
    double of_q = 0, of_r = 0;
    if (count == 2) of_q = dot(u, offset) / dot(u, u);
    if (count == 3) {
      const Vec3 normal = cross(u, v), dual = normal * (1 / dot(normal, normal));
      of_q = dot(dual, cross(offset, v));
      of_r = dot(dual, cross(u, offset));
    }
    return {1 - of_q - of_r, of_q, of_r};
  }

  Vec3 on_a(const Vec3& weights) const {
    return corners[0].on_a * weights.x + corners[1].on_a * weights.y + corners[2].on_a * weights.z;
  }

 private:
  void set_edge(const Corner& p, const Corner& q) {
    const Vec3 edge = q.shift - p.shift;
    const double along = -dot(edge, p.shift);
    corners[0] = p;
    corners[1] = q;
    count = along > 0 ? 2 : 1;
    nearest = p.shift + edge * (max(along, 0) / dot(edge, edge));
  }

  void set_triangle(const Corner& p, const Corner& q, const Corner& r) {
    const Vec3 u = q.shift - p.shift, v = r.shift - p.shift, normal = cross(u, v);
    const Vec3 turned = cross(normal, p.shift);
    const bool needs_q = dot(turned, v) < 0, needs_r = dot(turned, u) > 0;
    if (!needs_r && dot(u, p.shift) < 0) return set_edge(p, q);
    if (!needs_q || !needs_r) return set_edge(p, r);
    corners[0] = p;
    corners[1] = q;
    corners[2] = r;
    count = 3;
    nearest = normal * (dot(normal, p.shift) / dot(normal, normal));
  }

  bool set_tetrahedron(const Corner& p, const Corner& q, const Corner& r, const Corner& s) {
    double least = kInfinity;
    const auto offer = [&](const Corner& x, const Corner& y, const Corner& opposite) {
      const Vec3 normal = cross(x.shift - p.shift, y.shift - p.shift);
      if (dot(normal, p.shift) * dot(normal, opposite.shift - p.shift) < 0) return;
      Simplex side{};
      side.set_triangle(p, x, y);
      if (dot(side.nearest, side.nearest) >= least) return;
      least = dot(side.nearest, side.nearest);
      *this = side;
    };
    offer(q, r, s);
    offer(r, s, q);
    offer(s, q, r);
    return least < kInfinity;
  }
};

// The closest points of two bodies.
struct Gap {
  double distance;
  Vec3 on_a, on_b;
};

// In b's frame. Nothing if the hulls all but touch, if a shape is too large, or if rounding keeps
// the search from its end. Once they are known to be over `reach` apart, the distance is infinite
// and there are no points.
[[gnu::flatten]] inline std::optional<Gap> hull_gap(const Shape& a, const Shape& b,
                                                    const Transform& b_from_a, double reach) {
  constexpr int kMostRounds = 48;
  constexpr double kError = 1e-11;  // of a length in metres, and of a weight
  if (!has_quick_support(a) || !has_quick_support(b)) return {};
  const auto corner_along = [&](const Vec3& way) {
    const Vec3 on_a = b_from_a * farthest_vertex(a, b_from_a.rotation.undo(way));
    return Corner{on_a - farthest_vertex(b, way * -1), on_a};
  };
  Simplex simplex{{}, 0, b_from_a.origin};
  for (int round = 0; round < kMostRounds; ++round) {
    const double upper = norm(simplex.nearest);
    if (!(upper > 2 * kTouch)) break;
    const Vec3 way = simplex.nearest * (-1 / upper);
    const Corner corner = corner_along(way);
    const double lower = -dot(way, corner.shift);
    if (lower > reach) return Gap{kInfinity, {}, {}};
    if (round == 0) {
      simplex = {{corner}, 1, corner.shift};
    } else if (upper - lower < kError) {
      const Vec3 weights = simplex.weights(), on_a = simplex.on_a(weights);
      if (!(largest(weights * -1) < kError)) break;
      return Gap{upper, on_a, on_a - simplex.nearest};
    } else if (!simplex.add(corner)) {
      break;
    }
  }
  return {};
}

}  // namespace vrc::VRC_ISA
