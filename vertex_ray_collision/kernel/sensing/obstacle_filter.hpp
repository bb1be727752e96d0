// Tells which points are the modelled obstacles, without swallowing low things that lie on them.
#pragma once

#include "body_filter.hpp"

namespace vrc::VRC_ISA {

class ObstacleFilter {
 public:
  ObstacleFilter(const World& world, const SensorFrame& frame, double self_filter)
      : usual_(usual_bodies(world, frame), self_filter), self_filter_(self_filter) {
    for (const auto& [slot, metres] : frame.tolerances.surfaces) {
      const auto is_it = [own = slot](uint32_t other) { return other == own; };
      for (const KnownBody& body : known_bodies(world, frame.world_from_sensor, is_it))
        surfaces_.push_back({body, metres});
    }
  }

  // As BodyFilter's.
  uint64_t matches(const PointBatch& batch, const Box& bounds, uint64_t wanted) {
    uint64_t found = usual_.matches(batch, bounds, wanted);
    for (Surface& surface : surfaces_) {
      if (!(wanted & ~found) || bounds.gap(surface.body.bounds) > self_filter_) continue;
      for (uint64_t points = batch.near(surface.body, self_filter_) & wanted & ~found; points;) {
        const size_t i = pop_point(points);
        found |= uint64_t(surface.is_on_last_face(batch[i]) || is_of(surface, batch[i])) << i;
      }
    }
    return found;
  }

 private:
  // A mesh with a tighter filter. Neighbouring points mostly lie on the same face.
  struct Surface {
    bool is_on_last_face(const Vec3& point) const {
      const Vec3 offset = point - corner;
      const double u = dot(offset, across[0]), v = dot(offset, across[1]);
      return (std::abs(dot(offset, normal)) <= filter) & (u > 0) & (v > 0) & (u + v < 1);
    }

    void remember(uint32_t face) {
      const auto [a, b, c] = body.shape->triangle(face);
      const Vec3 first = body.pose.rotation * (b - a), second = body.pose.rotation * (c - a);
      const Vec3 area = cross(first, second);
      const double scale = 1 / max(dot(area, area), 1e-300);
      corner = body.pose * a;
      normal = area * std::sqrt(scale);
      across = {cross(second, area) * scale, cross(area, first) * scale};
    }

    KnownBody body;
    double filter;
    Vec3 corner{}, normal{};
    std::array<Vec3, 2> across{};  // give the weights of the face's other two corners
  };

  static std::vector<KnownBody> usual_bodies(const World& world, const SensorFrame& frame) {
    const auto& surfaces = frame.tolerances.surfaces;
    return known_bodies(world, frame.world_from_sensor, [&](uint32_t slot) {
      const auto is_it = [&](const auto& surface) { return surface.first == slot; };
      return world.body(slot).is_obstacle && std::none_of(surfaces.begin(), surfaces.end(), is_it);
    });
  }

  // The tighter filter was measured on faces. Beside the outline, the usual one holds.
  [[gnu::noinline]] bool is_of(Surface& surface, const Vec3& point) const {
    constexpr double kGrazing = 5;  // self filters from a return to the face behind it, at most
    const KnownBody& body = surface.body;
    const auto crossing = body.crossing({}, unit(point), norm(point) + kGrazing * self_filter_);
    if (!crossing) return bool(body.place_near(point, self_filter_));
    surface.remember(crossing->face);
    return surface.is_on_last_face(point) || body.place_near(point, surface.filter);
  }

  BodyFilter usual_;
  std::vector<Surface> surfaces_;
  const double self_filter_;
};

}  // namespace vrc::VRC_ISA
