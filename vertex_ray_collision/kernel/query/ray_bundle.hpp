// Many vertex rays of one body against a shape, in that shape's frame. All lie on lines through one
// point, the hub. They go down the tree together, so what depends on the hub alone is done once per
// node, and few branches depend on a single ray.
#pragma once

#include "raycast.hpp"

namespace vrc::VRC_ISA {

// None for a vertex at the centre, which has no direction.
inline std::optional<Ray> vertex_ray(const Vec3& vertex, const Vec3& center,
                                     const RayOptions& options) {
  const double length = norm(center - vertex);
  if (length < kRaySlack) return {};
  const Vec3 inward = (center - vertex) * (1 / length);
  if (options.method == Method::kOutward)
    return Ray{center, inward * -1, length + options.tolerance};
  return Ray{vertex, inward, length + options.tolerance};
}

// A body that casts rays, as its target sees it.
struct RaySource {
  const Shape& shape;
  const Transform& pose;
  const Vec3& hub;
  const RayOptions& options;

  std::optional<Ray> ray(uint32_t vertex) const {
    return vertex_ray(pose * shape.vertices[vertex], hub, options);
  }
};

struct RayHit {
  Ray ray;
  double distance;
  uint32_t face, vertex;
};

// Narrows [enter, leave] to where speed * time is between `low` and `high`. A speed of 0 gives
// infinities, which compare rightly, or a NaN on the very border, which is outside the slack.
inline void clip_to_slab(Float8 low, Float8 high, Float8 speed, Float8& enter, Float8& leave) {
  const Float8 inverse = 1.f / speed, one = low * inverse, other = high * inverse;
  enter = max(enter, min(one, other));
  leave = min(leave, max(one, other));
}

class RayBundle {
 public:
  static constexpr size_t kMostBlocks = 32, kMostRays = kMostBlocks * kWidth;

  // `slack` bounds how far a ray in single precision strays from the exact one.
  RayBundle(const RaySource& source, const Shape& target, float slack)
      : source_(source), target_(target), hub_(broadcast(source.hub)), slack_(slack) {}

  size_t blocks() const { return block_count_; }

  // Adds some lanes of a block. `arm` leads from the hub to its vertices.
  void add(const VertexBlock& block, const Vec8& arm, unsigned lanes) {
    const size_t first = block_count_ * kWidth;
    const float tolerance = float(min(source_.options.tolerance, 1e18));
    const Float8 length = sqrt(dot(arm, arm));
    const Float8 start = is_inward() ? -length : Float8(0.f);
    const Vec8 direction = arm * (Float8(is_inward() ? -1.f : 1.f) / length);
    direction.x.store(x_ + first);
    direction.y.store(y_ + first);
    direction.z.store(z_ + first);
    start.store(start_ + first);
    (start + length + tolerance).store(end_ + first);
    // The tolerance would carry the rounding of a short ray's direction beyond the slack.
    const unsigned alone = lanes & within(length, tolerance + slack_);
    blocks_[block_count_++] = {&block, false, 0, alone};
    for (int lane = 0; lane < kWidth; ++lane)
      all_.add_if((lanes ^ alone) >> lane & 1, RayIndex(first + size_t(lane)));
  }

  // Appends what `cast` gives for each ray that hits, and empties the bundle.
  [[gnu::flatten, gnu::noinline]] void cast_all(std::vector<RayHit>& hits) {
    if (all_.size) visit(target_.tree.nodes[0].child[0], all_);
    for (size_t b = 0; b < block_count_; ++b) {
      const Block& block = blocks_[b];
      for (unsigned lanes = block.hit & ~block.alone; lanes;)
        hits.push_back(exact_[b * kWidth + size_t(pop_lane(lanes))]);
      for (unsigned lanes = block.alone; lanes;)
        cast_alone(block.vertices->vertex[pop_lane(lanes)], hits);
    }
    block_count_ = 0;
    all_.size = 0;
  }

 private:
  using RayIndex = uint16_t;  // a ray's place in the bundle

  struct RayList {
    RayIndex list[kMostRays + 1];
    size_t size = 0;

    void add_if(bool wanted, RayIndex index) {
      list[size] = index;
      size += wanted;
    }
  };

  struct Block {
    const VertexBlock* vertices;
    bool has_exact_rays;
    unsigned hit, alone;  // the lanes that have a hit, and those that are left to `cast`
  };

  bool is_inward() const { return source_.options.method != Method::kOutward; }
  Vec8 direction(RayIndex index) const { return {x_[index], y_[index], z_[index]}; }

  void visit(Child child, const RayList& rays) {
    if (child.is_leaf) return visit_leaf(target_.tree.leaves[child.index], child.lanes(), rays);
    visit_node(target_.tree.nodes[child.index], child.lanes(), rays);
  }

  [[gnu::flatten, gnu::noinline]] void visit_node(const Node& node, unsigned lanes,
                                                  const RayList& rays) {
    const Box8 box(node.boxes);
    const Vec8 middle = box.along_axes(box.center - hub_);
    const Vec8 half = box.half + Vec8{slack_, slack_, slack_};
    const Vec8 low = middle - half, high = middle + half;
    Lanes entries[kMostRays];
    Float8 least = kHugeFloat;
    for (size_t i = 0; i < rays.size; ++i) {
      const RayIndex index = rays.list[i];
      const Vec8 speed = box.along_axes(direction(index));
      Float8 enter = start_[index], leave = end_[index];
      clip_to_slab(low.x, high.x, speed.x, enter, leave);
      clip_to_slab(low.y, high.y, speed.y, enter, leave);
      clip_to_slab(low.z, high.z, speed.z, enter, leave);
      const Float8 entry = if_less(leave, enter, kHugeFloat, enter);
      entry.store(entries[i]);
      least = min(entry, least);
    }
    // The boxes that the rays reach first go first, since a hit shortens its ray.
    Lanes order;
    (dot(middle, middle) * (is_inward() ? -1.f : 1.f)).store(order);
    for (lanes &= ~within(kHugeFloat, least); lanes;) {
      const int lane = pop_least(lanes, order);
      RayList entering;
      for (size_t i = 0; i < rays.size; ++i)
        entering.add_if(entries[i].lane[lane] <= end_[rays.list[i]], rays.list[i]);
      if (entering.size) visit(node.child[lane], entering);
    }
  }

  // A line through the hub passes inside a triangle when it is on the same side of the three planes
  // through the hub and an edge.
  [[gnu::flatten, gnu::noinline]] void visit_leaf(const Leaf& leaf, unsigned lanes,
                                                  const RayList& rays) {
    const Triangle8 t = triangles_of(leaf);
    Vec8 normal[3];
    Float8 girth = slack_;
    for (int i = 0; i < 3; ++i) {
      const Vec8 edge = t[(i + 1) % 3] - t[i], size = abs(edge);
      normal[i] = cross(t[i] - hub_, edge);
      girth = girth + size.x + size.y + size.z;
    }
    const Float8 room = girth * slack_;
    // A ray whose two ends are on one side of a triangle's plane misses it. All corners are
    // projected, so this holds however badly the normal was rounded.
    const Vec8 up = normal_of(t);
    const Float8 height[3] = {dot(up, t[0] - hub_), dot(up, t[1] - hub_), dot(up, t[2] - hub_)};
    const Float8 thickness = length_of(up) * slack_;
    const Float8 floor = min(height[0], height[1], height[2]) - thickness;
    const Float8 ceiling = max(height[0], height[1], height[2]) + thickness;
    RayList passing;
    uint8_t faces[kMostRays + 1];
    for (size_t i = 0; i < rays.size; ++i) {
      const RayIndex index = rays.list[i];
      const Vec8 way = direction(index);
      const Float8 a = dot(normal[0], way), b = dot(normal[1], way), c = dot(normal[2], way);
      const Float8 climb = dot(up, way), from = climb * start_[index], to = climb * end_[index];
      const Float8 beside = min(max(a, b, c), -min(a, b, c)) - room;
      const Float8 short_of = max(min(from, to) - ceiling, floor - max(from, to));
      const unsigned met = lanes & within(max(beside, short_of), 0.f);
      faces[passing.size] = uint8_t(met);
      passing.add_if(met, index);
    }
    for (size_t i = 0; i < passing.size; ++i)
      for (unsigned met = faces[i]; met;) decide(passing.list[i], leaf.face[pop_lane(met)]);
  }

  // Eight at once cost little more than one, since the divisions overlap.
  [[gnu::flatten, gnu::noinline]] void find_exact_rays(size_t b) {
    for (size_t lane = 0; lane < kWidth; ++lane) {
      RayHit& exact = exact_[b * kWidth + lane];
      exact.vertex = blocks_[b].vertices->vertex[lane];
      exact.distance = kInfinity;
      if (const auto ray = source_.ray(exact.vertex)) exact.ray = *ray;
    }
    blocks_[b].has_exact_rays = true;
  }

  // Of two faces at the very same distance, `cast` chooses, so that the bundle makes no difference.
  void decide(RayIndex index, uint32_t face) {
    if (face >= target_.mesh_face_count) return;
    Block& block = blocks_[index / kWidth];
    if (!block.has_exact_rays) find_exact_rays(index / kWidth);
    RayHit& exact = exact_[index];
    const auto crossing = cross_triangle(exact.ray, target_.triangle(face), face);
    if (!crossing || crossing->distance > exact.distance) return;
    const unsigned lane = 1u << index % kWidth;
    if (crossing->distance == exact.distance) block.alone |= lane;
    block.hit |= lane;
    exact.distance = crossing->distance;
    exact.face = face;
    end_[index] = start_[index] + float(crossing->distance);
  }

  [[gnu::noinline]] void cast_alone(uint32_t vertex, std::vector<RayHit>& hits) const {
    const auto ray = source_.ray(vertex);
    const auto crossing = ray ? cast(target_, *ray) : std::nullopt;
    if (crossing) hits.push_back({*ray, crossing->distance, crossing->face, vertex});
  }

  const RaySource source_;
  const Shape& target_;
  const Vec8 hub_;
  const float slack_;
  size_t block_count_ = 0;
  Block blocks_[kMostBlocks];
  RayList all_;
  // A ray runs from hub + (x, y, z) * start to hub + (x, y, z) * end.
  alignas(Lanes) float x_[kMostRays], y_[kMostRays], z_[kMostRays];
  alignas(Lanes) float start_[kMostRays], end_[kMostRays];
  // The union keeps the array from being filled with zeros.
  union {
    RayHit exact_[kMostRays];
  };
};

}  // namespace vrc::VRC_ISA
