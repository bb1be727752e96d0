// From the holes in an image to the places in the world where their things may be.
#pragma once

#include "depth_map.hpp"
#include "holes.hpp"

namespace vrc::VRC_ISA {

// Enters a hole in the depth map. Otherwise the returns around it would show its place free.
inline void enter_hole(const ImageHole& hole, DepthMap& depths) {
  const size_t count = std::min(size_t(hole.width), kBatchSize);
  const double before_rim = norm(hole.left) / 2;
  const PointBatch middle(
      count, [&](size_t i) { return hole.way((double(i) + 0.5) / double(count)) * before_rim; });
  depths.add(Directions(middle), std::vector(count, Label::kHole).data(), count);
}

// Points along a hole, in the sensor's frame, wherever it is of a dropped thing's size. There are
// none if one of these bodies lies there, since that explains the hole.
inline std::vector<Vec3> points_along(const ImageHole& hole, double pixel,
                                      const SensorOptions& options,
                                      const std::vector<KnownBody>& known) {
  constexpr double kSmallest = 0.015, kLargest = 0.045, kMostRange = 10;  // metres
  constexpr double kOffRim = 0.9;  // of the rim's range; anything farther may be the rim itself
  const double angle = hole.height * pixel, rim = min(norm(hole.left), norm(hole.right));
  const double nearest = max(kSmallest / angle, options.min_range);
  const double farthest = std::min({kLargest / angle, rim, options.max_range, kMostRange});
  std::vector<Vec3> points;
  for (double range = nearest; range < farthest; range += options.voxel)
    for (const double share : {0.25, 0.75}) {
      const Vec3 point = hole.way(share) * range;
      if (range < kOffRim * rim && is_near_any(known, point, 0)) return {};
      points.push_back(point);
    }
  return points;
}

// Points before a large hole, as high as a thing may stand there. There are none if one of these
// bodies hides some of it. Near the sensor, its minimum range explains the hole.
inline std::vector<Vec3> points_before(const std::vector<Vec3>& lacking,
                                       const SensorOptions& options,
                                       const std::vector<KnownBody>& known) {
  constexpr double kTallest = 0.3, kBlindZone = 0.35;  // metres
  for (const KnownBody& body : known) {
    const auto hides = [&](const Vec3& point) {
      return body.hides(point - unit(point) * 3 * options.self_filter, 0);
    };
    if (!body.is_housing() && std::any_of(lacking.begin(), lacking.end(), hides)) return {};
  }
  std::vector<Vec3> points;
  for (const Vec3& point : lacking) {
    const double nearest = std::max({norm(point) - kTallest, kBlindZone, options.min_range});
    for (double range = norm(point); range > nearest; range -= 2 * options.voxel)
      points.push_back(unit(point) * range);
  }
  return points;
}

// The places in the world where such a thing may be: along each hole that the frame before had
// too. They stay until they are seen free, or a new body takes their place.
inline std::vector<Vec3> suspect_places(const ImageHoles& holes, const SensorFrame& frame,
                                        const SensorOptions& options, const VoxelMemory& before,
                                        const View& view, const std::vector<KnownBody>& known) {
  const Transform& pose = frame.world_from_sensor;
  std::vector<KnownBody> fresh;
  std::copy_if(known.begin(), known.end(), std::back_inserter(fresh),
               [&](const KnownBody& body) { return frame.is_new(body.slot); });
  std::set<std::array<double, 3>> cells;
  std::vector<Vec3> places;
  const auto add = [&](const Vec3& place, const View& unless_free_in) {
    if (sees_free(unless_free_in, place, options.voxel)) return;
    if (is_near_any(fresh, pose.undo(place), options.self_filter)) return;
    const auto cell = [&](int axis) { return std::floor(place[axis] / (2 * options.voxel)); };
    if (cells.insert({cell(0), cell(1), cell(2)}).second) places.push_back(place);
  };
  const auto had_hole = [&](const Vec3& place) {
    if (!before.view.faces_in_use) return true;
    const Vec3 point = before.view.world_from_sensor.undo(place);
    const auto nearest = DepthMap(before.view).nearest_around(point, options.voxel);
    return nearest && nearest->label == Label::kHole;
  };
  for (const std::vector<Vec3>& lacking : holes.large)
    for (const Vec3& point : points_before(lacking, options, known)) add(pose * point, before.view);
  for (const ImageHole& hole : holes.small)
    for (const Vec3& point : points_along(hole, frame.tolerances.pixel, options, known))
      if (had_hole(pose * point)) add(pose * point, before.view);
  for (const Vec3& place : before.suspects)
    if (frame.lasting.holds(place)) add(place, view);
  return places;
}

}  // namespace vrc::VRC_ISA
