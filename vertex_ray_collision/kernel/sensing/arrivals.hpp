// What has moved into space that a sensor saw free. What has only come into view has not.
#pragma once

#include "depth_map.hpp"

namespace vrc::VRC_ISA {

// The balls of a cloud that an earlier view saw well past, in the frame of the cloud's points.
inline std::vector<Vec3> arrivals(const Shape& cloud, const View& earlier) {
  constexpr float kGap = 0.04f, kGapPerMetre = 0.03f;  // beyond what noise explains
  std::vector<Vec3> found;
  if (!earlier.faces_in_use) return found;
  const std::vector<Vec3>& points = cloud.cloud->points;
  const Transform sensor_from_shape = earlier.world_from_sensor.undo(cloud.mesh_from_shape);
  const DepthMap depths(earlier);
  for (size_t first = 0; first < points.size(); first += PointBatch::kSize) {
    const PointBatch batch(std::min(PointBatch::kSize, points.size() - first),
                           [&](size_t i) { return sensor_from_shape * points[first + i]; });
    const Directions directions(batch);
    for (size_t i = 0; i < batch.size; ++i) {
      const float range = directions.range(i), far = range * (1 + kGapPerMetre) + kGap;
      const auto is_past = [far](const std::optional<DepthMap::Return>& it) {
        return it && it->label <= Label::kKept && it->range > far;
      };
      if (!is_past(depths.nearest_around(directions[i], float(cloud.cloud->radius), range)))
        continue;
      // A ball's middle may lie beside the edge of a thing that stands, so its rim must agree.
      const Vec3 middle = batch[i], side = perpendicular(unit(middle)) * cloud.cloud->radius;
      const Vec3 up = cross(unit(middle), side);
      const std::array<Vec3, 4> rim{middle + side, middle - side, middle + up, middle - up};
      if (std::all_of(rim.begin(), rim.end(), [&](const Vec3& point) {
            const Direction<double> way = direction_of(point);
            return is_past(depths.nearest_around({float(way.face), float(way.u), float(way.v)},
                                                 float(cloud.cloud->radius), range));
          }))
        found.push_back(cloud.mesh_from_shape * points[first + i]);
    }
  }
  return found;
}

}  // namespace vrc::VRC_ISA
