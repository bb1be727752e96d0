// The rays between a body's vertices and its centre.
#pragma once

#include "containment.hpp"

namespace vrc::VRC_ISA {

inline Vec3 center_of(const Shape& shape, const RayOptions& options) {
  return options.from_origin ? shape.mesh_from_shape.undo(Vec3{}) : shape.mean;
}

// None for a vertex at the centre, which has no direction.
inline std::optional<Ray> vertex_ray(const Vec3& vertex, const Vec3& center,
                                     const RayOptions& options) {
  const double length = norm(center - vertex);
  if (length < kRaySlack) return {};
  const Vec3 inward = (center - vertex) * (1 / length);
  if (options.method == Method::kOutward)
    return Ray{center, inward * -1, length + options.tolerance};
  return Ray{vertex, inward, length + options.tolerance};
}

// How far a ray from one of the shape's vertices runs in the shape's own material.
inline double length_in_material(const Shape& shape, Ray ray) {
  constexpr int kMostInnerSurfaces = 16;
  double reached = 0;
  for (int i = 0; shape.solid && i < kMostInnerSurfaces && reached < ray.length; ++i) {
    const auto next = first_crossing(
        shape, ray, [&](const Crossing& c) { return c.distance > reached + kTouch; });
    const double end = next ? min(next->distance, ray.length) : ray.length;
    if (!plainly_contains(shape, ray.at((reached + end) / 2))) break;
    reached = end;
  }
  return reached;
}

// Calls on_hit(ray, crossing), in `to`'s frame, for each vertex ray of `from` that hits `to`, until
// a call returns true. Eight rays at a time are first held against `to`'s bounding box.
template <class OnHit>
[[gnu::flatten]] inline bool cast_vertex_rays(const Shape& from, const Shape& to,
                                              const Transform& to_from_from,
                                              const RayOptions& options, OnHit on_hit) {
  const Vec3 own_center = center_of(from, options), center = to_from_from * own_center;
  const double room =
      options.tolerance + 2 * kRaySlack +
      kFloatSlack * (from.radius + to.radius + sum(abs(center)) + sum(abs(to_from_from.origin)));
  const Vec8 half = broadcast(to.half + Vec3{room, room, room}), hub = broadcast(center);
  const Transform8 move(to_from_from);
  for (size_t block = 0; block < from.vertex_lanes.size(); ++block) {
    const Vec8 arm = (move * load(from.vertex_lanes[block]) - hub) * 0.5f;
    for (unsigned lanes = segments_meet_boxes(hub + arm, arm, half); lanes;) {
      const size_t v = block * kWidth + size_t(pop_lane(lanes));
      if (v >= from.vertices.size() || (options.stride > 1 && v % options.stride)) continue;
      const auto ray = vertex_ray(to_from_from * from.vertices[v], center, options);
      const auto crossing = ray ? cast(to, *ray) : std::nullopt;
      if (!crossing) continue;
      if (options.method == Method::kComplete) {
        const Ray own{from.vertices[v], unit(own_center - from.vertices[v]), crossing->distance};
        if (length_in_material(from, own) < own.length - kTouch) continue;
      }
      if (on_hit(*ray, *crossing)) return true;
    }
  }
  return false;
}

inline std::vector<Vec3> rays(const Shape& shape, const RayOptions& options) {
  std::vector<Vec3> ends;
  for (size_t v = 0; v < shape.vertices.size(); v += options.stride) {
    const auto ray = vertex_ray(shape.vertices[v], center_of(shape, options), options);
    if (!ray) continue;
    const double length =
        options.method == Method::kComplete ? length_in_material(shape, *ray) : ray->length;
    ends.push_back(shape.mesh_from_shape * ray->origin);
    ends.push_back(shape.mesh_from_shape * ray->at(length));
  }
  return ends;
}

}  // namespace vrc::VRC_ISA
