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

// Appends the vertex rays of `from` that hit `to`, in `to`'s frame and in no order. With
// `any_will_do`, it may stop after the first. Rays that miss `to`'s bounding box are left out
// first: whole blocks by their balls, then one by one.
[[gnu::flatten, gnu::noinline]] inline void cast_vertex_rays(const Shape& from, const Shape& to,
                                                             const Transform& to_from_from,
                                                             const RayOptions& options,
                                                             bool any_will_do,
                                                             std::vector<RayHit>& hits) {
  const Vec3 center = to_from_from * center_of(from, options);
  const double size = from.radius + to.radius + sum(abs(center)) + sum(abs(to_from_from.origin));
  const double slack = 2 * kRaySlack + kFloatSlack * size;
  const double room = options.tolerance + slack;
  const Vec8 half = broadcast(to.half + Vec3{room, room, room}), hub = broadcast(center);
  const Transform8 move(to_from_from);
  const auto meet_box = [&](const Vec8& arm, const Vec8& grown_half) {
    return segments_meet_boxes(hub + arm * 0.5f, arm * 0.5f, grown_half);
  };
  RayBundle bundle({from, to_from_from, center, options}, to, float(slack));
  const auto& [blocks, all_balls] = from.vertex_blocks;
  size_t batch = any_will_do ? 2 : RayBundle::kMostBlocks;
  for (size_t first = 0; first < blocks.size(); first += kWidth) {
    const BlockBalls& balls = all_balls[first / kWidth];
    const Float8 radius = balls.radius;
    unsigned near = meet_box(move * load(balls.center) - hub, half + Vec8{radius, radius, radius});
    for (near &= first_lanes(blocks.size() - first); near;) {
      const size_t block = first + size_t(pop_lane(near));
      const Vec8 arm = move * load(blocks[block].position) - hub;
      const unsigned lanes = meet_box(arm, half) & casting_lanes(from, block, options.stride);
      if (lanes) bundle.add(blocks[block], arm, lanes);
      if (bundle.blocks() < batch) continue;
      bundle.cast_all(hits);
      if (any_will_do && !hits.empty()) return;
      batch = std::min(2 * batch, RayBundle::kMostBlocks);
    }
  }
  bundle.cast_all(hits);
}

// The verdict of the classic methods, one way.
inline bool any_vertex_ray_hits(const Shape& from, const Shape& to, const Transform& to_from_from,
                                const RayOptions& options) {
  std::vector<RayHit> hits;
  cast_vertex_rays(from, to, to_from_from, options, true, hits);
  return !hits.empty();
}

// Whether a ray is in its own body's material all the way to its hit.
inline bool stays_in_material(const Shape& shape, const RayHit& hit, const RayOptions& options) {
  const Vec3& vertex = shape.vertices[hit.vertex];
  const Ray own{vertex, unit(center_of(shape, options) - vertex), hit.distance};
  return length_in_material(shape, own) >= own.length - kTouch;
}

// Calls visit(hit) in the order of the vertices. Marking them in a bitmap is faster than sorting.
template <class Visit>
inline void in_vertex_order(const std::vector<RayHit>& hits, size_t vertex_count, Visit visit) {
  if (hits.empty()) return;
  std::vector<uint64_t> marks((vertex_count + 63) / 64);
  const std::unique_ptr<uint32_t[]> hit_of(new uint32_t[vertex_count]);
  for (uint32_t i = 0; i < hits.size(); ++i) {
    marks[hits[i].vertex / 64] |= uint64_t(1) << hits[i].vertex % 64;
    hit_of[hits[i].vertex] = i;
  }
  for (size_t word = 0; word < marks.size(); ++word)
    for (uint64_t bits = marks[word]; bits; bits &= bits - 1)
      visit(hits[hit_of[word * 64 + size_t(__builtin_ctzll(bits))]]);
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
