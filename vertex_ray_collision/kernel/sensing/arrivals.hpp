// What has moved into space that a sensor saw free. What has only come into view has not.
#pragma once

#include "depth_map.hpp"

namespace vrc::VRC_ISA {

// The balls of a cloud that an earlier view saw well past, in the frame of the cloud's points. Each
// must lie in a surface that the latest view shows `width` to most sides, as no flying pixel does,
// unless that is 0.
inline std::vector<Vec3> arrivals(const Shape& cloud, const View& earlier, const View& latest,
                                  double width) {
  constexpr float kGap = 0.04f, kGapPerMetre = 0.03f;  // beyond what noise explains
  std::vector<Vec3> found;
  if (!earlier.faces_in_use || !latest.faces_in_use) return found;
  const std::vector<Vec3>& points = cloud.cloud->points;
  const double radius = cloud.cloud->radius;
  // For how many of four places around a point the return passes a test, given how far past it is.
  const auto count_around = [&](const View& view, const Vec3& place, double apart, auto passes) {
    const Vec3 middle = view.world_from_sensor.undo(place);
    const Vec3 side = perpendicular(unit(middle)) * apart, up = cross(unit(middle), side);
    int count = 0;
    for (const Vec3& point : {middle + side, middle - side, middle + up, middle - up})
      if (const auto it = DepthMap(view).nearest_around(point, radius))
        count += it->label <= Label::kKept && passes(it->range - norm(middle));
    return count;
  };
  const Transform sensor_from_shape = earlier.world_from_sensor.undo(cloud.mesh_from_shape);
  const DepthMap depths(earlier);
  for (size_t first = 0; first < points.size(); first += PointBatch::kSize) {
    const PointBatch batch(std::min(PointBatch::kSize, points.size() - first),
                           [&](size_t i) { return sensor_from_shape * points[first + i]; });
    const Directions directions(batch);
    for (size_t i = 0; i < batch.size; ++i) {
      const float range = directions.range(i), gap = kGap + range * kGapPerMetre;
      const auto behind = depths.nearest_around(directions[i], float(radius), range);
      if (!behind || behind->range <= range + gap) continue;
      // A ball's middle may lie beside the edge of a thing that stands, so its rim must agree.
      const Vec3 place = cloud.mesh_from_shape * points[first + i];
      const auto is_past = [gap](double past) { return past > gap; };
      const auto is_level = [width](double past) { return std::abs(past) < 1.5 * width; };
      if (count_around(earlier, place, radius, is_past) == 4 &&
          (width == 0 || count_around(latest, place, width, is_level) >= 3))
        found.push_back(place);
    }
  }
  return found;
}

}  // namespace vrc::VRC_ISA
