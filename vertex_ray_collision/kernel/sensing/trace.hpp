// What the scene has along a sensor's rays, to compare with what the sensor returns.
#pragma once

#include "depth_map.hpp"

namespace vrc::VRC_ISA {

// Whether a ray still meets a body when it is moved sideways by `offset`, either way on two axes.
inline bool meets_squarely(const KnownBody& body, const Vec3& way, double length, double offset) {
  const Vec3 side = unit(cross(way, std::abs(way.x) < 0.5 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
  for (const Vec3& across : {side, cross(way, side)})
    for (const double shift : {-offset, offset})
      if (!body.crossing(across * shift, way, length)) return false;
  return true;
}

// The points must be finite and not zero.
inline std::vector<Trace> trace_rays(const World& world, const SensorFrame& frame,
                                     const SensorOptions& options) {
  constexpr double kLongestRay = 30;  // metres
  const double farthest = min(options.max_range, kLongestRay);
  const auto filter = [&](bool of_obstacles) {
    const auto is_wanted = [&](uint32_t slot) {
      return world.body(slot).is_obstacle == of_obstacles;
    };
    return BodyFilter(known_bodies(world, frame.world_from_sensor, is_wanted), options.self_filter);
  };
  BodyFilter robot = filter(false), obstacles = filter(true);
  std::vector<std::pair<const KnownBody*, Meeting Trace::*>> opaque;
  for (const KnownBody& body : robot.bodies())
    if (!body.is_housing()) opaque.emplace_back(&body, &Trace::robot);
  for (const KnownBody& body : obstacles.bodies())
    if (body.shape->solid && !body.is_housing()) opaque.emplace_back(&body, &Trace::solid);

  const auto meet = [&](const KnownBody& body, const Vec3& point, Meeting& first) {
    const Vec3 way = unit(point);
    const auto crossing = body.crossing({}, way, min(first.range, farthest));
    if (!crossing) return;
    const auto [a, b, c] = body.shape->triangle(crossing->face);
    const Vec3 own = cross(b - a, c - a), normal = body.pose.rotation * own;
    const double cosine = std::abs(dot(normal, way)) / max(norm(normal), 1e-300);
    const bool passes = norm(point) > crossing->distance + options.self_filter &&
                        meets_squarely(body, way, kLongestRay, options.self_filter / 2);
    first = {crossing->distance, cosine, double(body.slot), direction_of(own).face, double(passes)};
  };

  std::vector<Trace> traces(frame.count);
  for (size_t first = 0; first < frame.count; first += kBatchSize) {
    const size_t size = std::min(kBatchSize, frame.count - first);
    const PointBatch batch(size, [&](size_t i) { return frame.point(first + i); });
    const PointBatch ends(size, [&](size_t i) { return unit(frame.point(first + i)) * farthest; });
    Box swept = ends.bounds();
    swept.add({});
    for (const auto& [body, which] : opaque) {
      if (swept.gap(body->bounds) > 0) continue;
      for (uint64_t rays = ends.behind(*body) & ends.all(); rays;) {
        const size_t i = first + pop_point(rays);
        meet(*body, frame.point(i), traces[i].*which);
      }
    }
    const uint64_t of_robot = robot.matches(batch, batch.bounds(), batch.all());
    const uint64_t modelled = obstacles.matches(batch, batch.bounds(), batch.all());
    for (size_t i = 0; i < size; ++i) {
      traces[first + i].robot.explains = double(of_robot >> i & 1);
      traces[first + i].solid.explains = double(modelled >> i & 1);
    }
  }
  return traces;
}

}  // namespace vrc::VRC_ISA
