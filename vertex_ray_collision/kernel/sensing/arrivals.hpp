// What has moved into space that a sensor saw free. What has only come into view has not.
#pragma once

#include "depth_map.hpp"

namespace vrc::VRC_ISA {

// For how many of four places around a point in a sensor's frame the return passes a test, given
// how far past the point it is.
template <class Test>
inline int count_around(const DepthMap& depths, const Vec3& middle, double apart, double radius,
                        Test passes) {
  const Vec3 side = perpendicular(unit(middle)) * apart, up = cross(unit(middle), side);
  int count = 0;
  for (const Vec3& point : {middle + side, middle - side, middle + up, middle - up})
    if (const auto it = depths.nearest_around(point, radius))
      count += it->label <= Label::kKept && passes(it->range - norm(middle));
  return count;
}

// The balls of a cloud that a view sees well past, in the frame of the cloud's points.
inline std::vector<Vec3> seen_past(const Shape& cloud, const View& view) {
  constexpr float kGap = 0.04f, kGapPerMetre = 0.03f;  // beyond what noise explains
  std::vector<Vec3> found;
  if (!view.faces_in_use) return found;
  const std::vector<Vec3>& points = cloud.cloud->points;
  const double radius = cloud.cloud->radius;
  const Transform sensor_from_shape = view.world_from_sensor.undo(cloud.mesh_from_shape);
  const DepthMap depths(view);
  for (size_t first = 0; first < points.size(); first += kBatchSize) {
    const PointBatch batch(std::min(kBatchSize, points.size() - first),
                           [&](size_t i) { return sensor_from_shape * points[first + i]; });
    const Directions directions(batch);
    const Returns nearest = depths.nearest_around(directions, float(radius), batch.all());
    const auto gap_at = [](auto range) { return kGap + range * kGapPerMetre; };
    const auto gaps = [&](size_t block) { return gap_at(directions.ranges.block(block)); };
    for (uint64_t passed = nearest.beyond(gaps) & batch.all(); passed;) {
      // A ball's middle may lie beside the edge of a thing that stands, so its rim must agree.
      const size_t i = pop_point(passed);
      const Vec3 place = cloud.mesh_from_shape * points[first + i];
      const auto is_past = [&](double past) { return past > gap_at(directions.ranges[i]); };
      if (count_around(depths, view.world_from_sensor.undo(place), radius, radius, is_past) == 4)
        found.push_back(place);
    }
  }
  return found;
}

// Those that an earlier view saw well past, and that lie in a surface which the latest view shows
// `width` to most sides, as no flying pixel does.
inline std::vector<Vec3> arrivals(const Shape& cloud, const View& earlier, const View& latest,
                                  double width) {
  const DepthMap depths(latest);
  const auto is_level = [width](double past) { return std::abs(past) < 1.5 * width; };
  std::vector<Vec3> found;
  for (const Vec3& place : seen_past(cloud, earlier)) {
    const Vec3 point = latest.world_from_sensor.undo(place);
    if (count_around(depths, point, width, cloud.cloud->radius, is_level) >= 3)
      found.push_back(place);
  }
  return found;
}

}  // namespace vrc::VRC_ISA
