// The rays between a body's vertices and its centre.
#pragma once

#include "containment.hpp"
#include "ray_bundle.hpp"

namespace vrc::VRC_ISA {

inline Vec3 center_of(const Shape& shape, const RayOptions& options) {
  return options.from_origin ? shape.mesh_from_shape.undo(Vec3{}) : shape.mean;
}

// How far a ray from one of the shape's vertices runs in the shape's own material.
[[gnu::noinline]] inline double length_in_material(const Shape& shape, Ray ray) {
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

// The lanes in use, where `count` items are left.
inline unsigned first_lanes(size_t count) { return (1u << std::min<size_t>(count, kWidth)) - 1; }

// The lanes of a block whose vertices cast rays.
inline unsigned casting_lanes(const Shape& shape, size_t block, size_t stride) {
  unsigned lanes = first_lanes(shape.vertices.size() - block * kWidth);
  for (int lane = 0; stride > 1 && lane < kWidth; ++lane)
    if (shape.vertex_blocks.blocks[block].vertex[lane] % stride) lanes &= ~(1u << lane);
  return lanes;
}

inline RaySource ray_source(const Shape& shape, const Transform& pose, const RayOptions& options) {
  return {shape, pose, pose * center_of(shape, options), options};
}

// Appends the vertex rays that hit `to`, in no order. With `any_will_do`, it may stop after the
// first. Rays that miss `to`'s bounding box are left out first: whole blocks by their balls, then
// one by one.
[[gnu::flatten, gnu::noinline]] inline void cast_vertex_rays(const RaySource& source,
                                                             const Shape& to, bool any_will_do,
                                                             std::vector<VertexHit>& hits) {
  const Shape& from = source.shape;
  const double size = from.radius + to.radius + sum(abs(source.hub)) + sum(abs(source.pose.origin));
  const double slack = 2 * kRaySlack + kFloatSlack * size;
  const double room = source.options.tolerance + slack;
  const Vec8 half = broadcast(to.half + Vec3{room, room, room}), hub = broadcast(source.hub);
  const Transform8 move(source.pose);
  const auto meet_box = [&](const Vec8& arm, const Vec8& grown_half) {
    return segments_meet_boxes(hub + arm * 0.5f, arm * 0.5f, grown_half);
  };
  RayBundle bundle(source, to, float(slack));
  const auto& [blocks, all_balls] = from.vertex_blocks;
  size_t batch = any_will_do ? 2 : RayBundle::kMostPackets;
  for (size_t first = 0; first < blocks.size(); first += kWidth) {
    const BlockBalls& balls = all_balls[first / kWidth];
    const Float8 radius = balls.radius;
    const Vec8 to_balls = move * load(balls.center) - hub;
    unsigned near = meet_box(to_balls, half + Vec8{radius, radius, radius});
    Lanes3 middles;
    store(to_balls, middles);
    for (near &= first_lanes(blocks.size() - first); near;) {
      const int ball = pop_lane(near);
      const size_t block = first + size_t(ball);
      const Vec8 arm = move * load(blocks[block].position) - hub;
      const unsigned lanes =
          meet_box(arm, half) & casting_lanes(from, block, source.options.stride);
      if (lanes) bundle.add(blocks[block], lanes, arm, middles[ball]);
      if (bundle.size() < batch) continue;
      bundle.cast_all(hits);
      if (any_will_do && !hits.empty()) return;
      batch = std::min(2 * batch, RayBundle::kMostPackets);
    }
  }
  bundle.cast_all(hits);
}

// The verdict of the classic methods, one way.
inline bool any_vertex_ray_hits(const Shape& from, const Shape& to, const Transform& to_from_from,
                                const RayOptions& options) {
  std::vector<VertexHit> hits;
  cast_vertex_rays(ray_source(from, to_from_from, options), to, true, hits);
  return !hits.empty();
}

// How far a shape's rays may leave its bounding box.
inline double overhang_of_rays(const Shape& shape, const RayOptions& options) {
  const Vec3 beyond = max(abs(center_of(shape, options)) - shape.half, Vec3{});
  return sum(beyond) + options.tolerance + 2 * kRaySlack;
}

// Keeps the rays that are in their own body's material all the way to their hits.
inline void drop_rays_that_leave_material(const RaySource& source, const Shape& to,
                                          std::vector<VertexHit>& hits) {
  const Vec3 center = center_of(source.shape, source.options);
  const auto leaves_material = [&](const VertexHit& hit) {
    const Vec3& vertex = source.shape.vertices[hit.vertex];
    const double length = distance_to_hit(source.ray(hit.vertex), to.triangle(hit.face));
    return length_in_material(source.shape, {vertex, unit(center - vertex), length}) <
           length - kTouch;
  };
  hits.erase(std::remove_if(hits.begin(), hits.end(), leaves_material), hits.end());
}

// Marking the vertices in a bitmap is faster than comparing them.
inline void sort_by_vertex(std::vector<VertexHit>& hits, size_t vertex_count) {
  if (hits.empty()) return;
  std::vector<uint64_t> marks((vertex_count + 63) / 64);
  const std::unique_ptr<uint32_t[]> face_of(new uint32_t[vertex_count]);
  for (const VertexHit& hit : hits) {
    marks[hit.vertex / 64] |= uint64_t(1) << hit.vertex % 64;
    face_of[hit.vertex] = hit.face;
  }
  VertexHit* next = hits.data();
  for (uint32_t word = 0; word < marks.size(); ++word) {
    for (uint64_t bits = marks[word]; bits; bits &= bits - 1) {
      const uint32_t vertex = word * 64 + uint32_t(__builtin_ctzll(bits));
      *next++ = {vertex, face_of[vertex]};
    }
  }
}

inline std::vector<Vec3> rays(const Shape& shape, const RayOptions& options) {
  const Vec3 center = center_of(shape, options);
  std::vector<Vec3> ends;
  for (size_t v = 0; v < shape.vertices.size(); v += options.stride) {
    if (!has_ray(shape.vertices[v], center)) continue;
    const Ray ray = vertex_ray(shape.vertices[v], center, options);
    const double length =
        options.method == Method::kComplete ? length_in_material(shape, ray) : ray.length;
    ends.push_back(shape.mesh_from_shape * ray.origin);
    ends.push_back(shape.mesh_from_shape * ray.at(length));
  }
  return ends;
}

}  // namespace vrc::VRC_ISA
