// A body of the scene, in a sensor's frame.
#pragma once

#include "../query/containment.hpp"

namespace vrc::VRC_ISA {

// A mesh or a carried cloud that the scene already has, as it stood when the frame was taken.
struct KnownBody {
  KnownBody(const Shape& mesh, const Transform& sensor_from_shape)
      : shape(&mesh), pose(sensor_from_shape), bounds(Box{mesh.half * -1, mesh.half}.moved(pose)) {}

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

  // Whether the sensor is in it or on it.
  bool is_housing() const {
    constexpr double kMounting = 1e-3;  // metres
    return bool(place_near({}, kMounting));
  }

  // Whether the ray to a point crosses the surface more than `beyond` from the sensor.
  bool hides(const Vec3& point, double beyond) const {
    const Vec3 eye = pose.undo(Vec3{}), way = pose.rotation.undo(point);
    if (shape->cloud || norm(way) <= beyond) return false;
    return bool(cast(*shape, {eye + unit(way) * beyond, unit(way), norm(way) - beyond}));
  }

  const Shape* shape;
  Transform pose;
  Box bounds;
};

}  // namespace vrc::VRC_ISA
