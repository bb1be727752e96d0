// A body of the scene, in a sensor's frame.
#pragma once

#include "../query/containment.hpp"

namespace vrc::VRC_ISA {

// A mesh or a carried cloud that the scene already has, as it stood when the frame was taken.
struct KnownBody {
  KnownBody(const Shape& mesh, const Transform& sensor_from_shape, uint32_t its_slot = ~0u)
      : shape(&mesh),
        pose(sensor_from_shape),
        bounds(Box{mesh.half * -1, mesh.half}.moved(pose)),
        slot(its_slot) {}

  // A place within `reach` of a point that is on the surface or in the material. With kNearest,
  // it is the nearest on the surface.
  template <bool kNearest = false>
  std::optional<Vec3> place_near(const Vec3& point, double reach) const {
    const Vec3 own = pose.undo(point);
    if (shape->cloud) {
      const auto ball =
          match_point<kNearest>(CloudTarget(*shape), own, reach + shape->cloud->radius);
      return ball ? std::optional(pose * ball->nearest) : std::nullopt;
    }
    if (const auto match = match_point<kNearest>(MeshTarget(*shape), own, reach))
      return pose * match->nearest;
    if (is_in_material(*shape, own)) return point;
    return {};
  }

  bool is_near(const Vec3& point, double reach) const {
    return bounds.gap({point, point}) <= reach && place_near(point, reach);
  }

  // Whether the sensor is in it or on it.
  bool is_housing() const {
    constexpr double kMounting = 1e-3;  // metres
    return bool(place_near({}, kMounting));
  }

  // Where a ray along the unit vector `way` first crosses the surface.
  std::optional<Crossing> crossing(const Vec3& start, const Vec3& way, double length) const {
    if (shape->cloud || length <= 0) return {};
    return cast(*shape, {pose.undo(start), pose.rotation.undo(way), length});
  }

  // Whether the ray to a point crosses the surface more than `beyond` from the sensor.
  bool hides(const Vec3& point, double beyond) const {
    return bool(crossing(unit(point) * beyond, unit(point), norm(point) - beyond));
  }

  const Shape* shape;
  Transform pose;
  Box bounds;
  uint32_t slot;
};

inline bool is_near_any(const std::vector<KnownBody>& bodies, const Vec3& point, double reach) {
  return std::any_of(bodies.begin(), bodies.end(),
                     [&](const KnownBody& body) { return body.is_near(point, reach); });
}

// The elements of the bodies that have a pose and whose slots are `wanted`. A cloud that is an
// obstacle explains no return, since it may be another sensor's.
template <class Wanted>
inline std::vector<KnownBody> known_bodies(const World& world, const Transform& world_from_sensor,
                                           Wanted wanted) {
  std::vector<KnownBody> bodies;
  for (uint32_t slot = 0; slot < world.slots.size(); ++slot) {
    if (!world.holds(slot) || !world.slots[slot].placed || !wanted(slot)) continue;
    for (const Element& element : world.body(slot).elements)
      if (!element.shape->cloud || !world.body(slot).is_obstacle)
        bodies.emplace_back(*element.shape, world_from_sensor.undo(world.pose_of(element)), slot);
  }
  return bodies;
}

}  // namespace vrc::VRC_ISA
