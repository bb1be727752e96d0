// One ray against one shape, in that shape's frame. geometry/reference.py has the same test.
#pragma once

#include "gaps.hpp"

namespace vrc::VRC_ISA {

struct Ray {
  Vec3 origin, direction;  // the direction has unit length
  double length;

  Vec3 at(double distance) const { return origin + direction * distance; }
};

// For a point in the triangle's plane, close to its rim or outside: whether it is within the slack.
inline bool near_rim(const Vec3& point, const Triangle& t) {
  for (int i = 0; i < 3; ++i) {
    const Vec3 edge = t[(i + 1) % 3] - t[i], offset = point - t[i];
    const Vec3 miss = offset - edge * min(max(dot(edge, offset) / dot(edge, edge), 0), 1);
    if (dot(miss, miss) <= kRaySlack * kRaySlack) return true;
  }
  return false;
}

// How far a ray runs to the plane of a triangle that it is known to hit.
inline double distance_to_hit(const Ray& ray, const Triangle& t) {
  const Vec3 normal = cross(t[1] - t[0], t[2] - t[1]);
  return max(dot(normal, t[0] - ray.origin) / dot(normal, ray.direction), 0);
}

inline std::optional<Crossing> cross_triangle(const Ray& ray, const Triangle& t, uint32_t face) {
  constexpr double kSlack2 = kRaySlack * kRaySlack;
  const Vec3 edge[3] = {t[1] - t[0], t[2] - t[1], t[0] - t[2]};
  const Vec3 normal = cross(edge[0], edge[1]);
  const double area2 = dot(normal, normal), approach = dot(normal, ray.direction);
  const double longest2 =
      max(max(dot(edge[0], edge[0]), dot(edge[1], edge[1])), dot(edge[2], edge[2]));
  const bool degenerate = area2 <= 1e-4 * kSlack2 * longest2;
  if (degenerate || approach * approach <= 1e-24 * area2) return {};
  const double distance = dot(normal, t[0] - ray.origin) / approach;
  if (distance < -kRaySlack || distance > ray.length + kRaySlack) return {};
  const Vec3 point = ray.at(distance);
  double depth = kInfinity;  // inside the nearest edge, times its length and the normal's
  for (int i = 0; i < 3; ++i) depth = min(depth, dot(cross(edge[i], point - t[i]), normal));
  const bool on_edge = depth * depth <= kSlack2 * area2 * longest2 && near_rim(point, t);
  if (depth < 0 && !on_edge) return {};
  return Crossing{max(distance, 0), face, approach > 0, on_edge};
}

// The lanes in which a segment, from middle - arm to middle + arm, meets a box about the origin:
// a separating axis test, which needs no division. `half` must leave room for rounding.
inline unsigned segments_meet_boxes(const Vec8& middle, const Vec8& arm, const Vec8& half) {
  const Vec8 reach = abs(arm), along = abs(middle) - reach - half;
  const Vec8 across = abs(cross(middle, arm)) - Vec8{half.y * reach.z + half.z * reach.y,
                                                     half.z * reach.x + half.x * reach.z,
                                                     half.x * reach.y + half.y * reach.x};
  return within(max(max(along.x, along.y, along.z), max(across.x, across.y, across.z)), 0.f);
}

// Where rays enter boxes of half extents `half` about the origin; `lanes` keeps those that do.
inline Float8 enter_boxes(const Vec8& origin, const Vec8& direction, Float8 length,
                          const Vec8& half, unsigned& lanes) {
  Float8 enter = 0.f, leave = length;
  const auto clip = [&](Float8 start, Float8 speed, Float8 extent) {
    const Float8 inverse = 1.f / if_less(abs(speed), 1e-20f, 1e-20f, speed);
    const Float8 one = (extent - start) * inverse, other = (-extent - start) * inverse;
    enter = max(enter, min(one, other));
    leave = min(leave, max(one, other));
  };
  clip(origin.x, direction.x, half.x);
  clip(origin.y, direction.y, half.y);
  clip(origin.z, direction.z, half.z);
  lanes &= within(enter, leave);
  return enter;
}

// Calls on_crossing(crossing, ray) for each triangle that the ray meets, roughly nearest first.
// The callback may shorten the ray.
template <class OnCrossing>
class RayTraversal {
 public:
  RayTraversal(const Shape& shape, const Ray& ray, OnCrossing on_crossing)
      : shape_(shape),
        ray_(ray),
        on_crossing_(on_crossing),
        origin_(broadcast(ray.origin)),
        direction_(broadcast(ray.direction)),
        slack_(float(kFloatSlack * (shape.radius + sum(abs(ray.origin))) + 2 * kRaySlack)) {
    visit(shape.tree.nodes[0].child[0]);
  }

 private:
  float length() const { return float(min(ray_.length, 1e18)) + slack_; }

  [[gnu::flatten, gnu::noinline]] void visit(Child child) {
    while (!child.is_leaf) {
      const Node& node = shape_.tree.nodes[child.index];
      const Box8 box(node.boxes);
      unsigned lanes = child.lanes();
      const Float8 entries =
          enter_boxes(box.along_axes(origin_ - box.center), box.along_axes(direction_), length(),
                      box.half + Vec8{slack_, slack_, slack_}, lanes);
      if (!lanes) return;
      if (lanes & (lanes - 1)) {
        Lanes entry;
        entries.store(entry);
        while (lanes) {
          const int lane = pop_least(lanes, entry);
          if (entry.lane[lane] > length()) return;
          visit(node.child[lane]);
        }
        return;
      }
      child = node.child[pop_lane(lanes)];
    }
    visit_leaf(shape_.tree.leaves[child.index], child.lanes());
  }

  // The ray's line passes inside a triangle when it is on the same side of all three edges.
  void visit_leaf(const Leaf& leaf, unsigned lanes) {
    const Triangle8 t{load(leaf.corner[0]) - origin_, load(leaf.corner[1]) - origin_,
                      load(leaf.corner[2]) - origin_};
    Float8 least = kHugeFloat, most = -kHugeFloat;
    for (int i = 0; i < 3; ++i) {
      const Vec8 edge = t[(i + 1) % 3] - t[i], size = abs(edge), arm = cross(direction_, t[i]);
      const Vec8 reach = abs(arm);
      const Float8 side = dot(arm, edge);
      const Float8 room =
          (size.x + size.y + size.z + reach.x + reach.y + reach.z + slack_) * slack_;
      least = min(least, side + room);
      most = max(most, side - room);
    }
    for (lanes &= within(0.f, least) | within(most, 0.f); lanes;) {
      const uint32_t face = leaf.face[pop_lane(lanes)];
      if (const auto crossing = cross_triangle(ray_, shape_.triangle(face), face))
        on_crossing_(*crossing, ray_);
    }
  }

  const Shape& shape_;
  Ray ray_;
  OnCrossing on_crossing_;
  const Vec8 origin_, direction_;
  const float slack_;
};

// The nearest crossing for which counts(crossing) is true.
template <class Counts>
inline std::optional<Crossing> first_crossing(const Shape& shape, const Ray& ray, Counts counts) {
  std::optional<Crossing> first;
  RayTraversal(shape, ray, [&](const Crossing& crossing, Ray& walking) {
    if (!counts(crossing) || (first && first->distance <= crossing.distance)) return;
    first = crossing;
    walking.length = min(walking.length, crossing.distance);
  });
  return first;
}

// The nearest crossing of the mesh as it was given, without the lids of its holes.
inline std::optional<Crossing> cast(const Shape& shape, const Ray& ray) {
  return first_crossing(shape, ray,
                        [&](const Crossing& c) { return c.face < shape.mesh_face_count; });
}

}  // namespace vrc::VRC_ISA
