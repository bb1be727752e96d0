// Which face each vertex ray of one body hits first, in the target's frame. All rays lie on lines
// through one point, the hub. They go down the tree together, in packets of eight neighbours (Wald
// et al., "Interactive rendering with coherent ray tracing", 2001), so what depends on the hub
// alone is done once per node. A ray that single precision leaves in doubt is cast again by itself.
#pragma once

#include "ray_packet.hpp"
#include "raycast.hpp"

namespace vrc::VRC_ISA {

inline Ray vertex_ray(const Vec3& vertex, const Vec3& center, const RayOptions& options) {
  const double length = norm(center - vertex);
  const bool outward = options.method == Method::kOutward;
  const Vec3 origin{outward ? center.x : vertex.x, outward ? center.y : vertex.y,
                    outward ? center.z : vertex.z};
  return {origin, (center - vertex) * ((outward ? -1 : 1) / length), length + options.tolerance};
}

// A vertex at the centre has no direction.
inline bool has_ray(const Vec3& vertex, const Vec3& center) {
  return norm(center - vertex) >= kRaySlack;
}

// A body that casts rays, as its target sees it.
struct RaySource {
  const Shape& shape;
  Transform pose;
  Vec3 hub;
  const RayOptions& options;

  Vec3 vertex(uint32_t index) const { return pose * shape.vertices[index]; }
  Ray ray(uint32_t index) const { return vertex_ray(vertex(index), hub, options); }
};

struct VertexHit {
  uint32_t vertex, face;
};

class RayBundle {
 public:
  static constexpr size_t kMostPackets = 64;

  RayBundle(const RaySource& source, const Shape& target, float slack)
      : source_(source),
        target_(target),
        hub_(broadcast(source.hub)),
        slack_(slack),
        tolerance_(float(min(source.options.tolerance, 1e18))) {}

  size_t size() const { return all_.size; }

  // Adds some lanes of a block. `arm` leads from the hub to its vertices, and `middle` to a point
  // among them.
  void add(const VertexBlock& block, unsigned lanes, const Vec8& arm, const Vec3& middle) {
    RayPacket& packet = packets_[all_.size];
    all_.add_if(true, all_.size);
    const float sign = is_inward() ? -1.f : 1.f;
    const Float8 length = length_of(arm);
    packet.way = arm * (sign / length);
    packet.start = is_inward() ? -length : Float8(0.f);
    // The tolerance would carry the rounding of a short ray's direction beyond the slack.
    const Float8 shortest = tolerance_ + slack_;
    packet.end = if_less(shortest, length, packet.start + length + tolerance_, -kHugeFloat);
    packet.rival = if_less(shortest, length, kHugeFloat, -kHugeFloat);
    packet.first = kHugeFloat;
    std::fill_n(packet.face, kWidth, 0);
    packet.vertices = &block;
    packet.lanes = lanes;
    const Vec3 axis = middle * (sign / (norm(middle) + kRaySlack));
    const Vec8 off_axis = packet.way - broadcast(axis);
    const float spread = std::sqrt(largest_lane(dot(off_axis, off_axis)));
    const float longest = largest_lane(length), start = is_inward() ? -longest : 0;
    packet.cone = {float(axis.x), float(axis.y), float(axis.z),
                   spread,        start,         start + longest + tolerance_};
  }

  // Appends what `cast` gives for each ray that hits, and empties the bundle.
  [[gnu::flatten, gnu::noinline]] void cast_all(std::vector<VertexHit>& hits) {
    if (all_.size) visit(target_.tree.nodes[0].child[0], all_);
    for (const uint8_t index : all_) {
      const RayPacket& packet = packets_[index];
      const uint32_t* vertex = packet.vertices->vertex;
      for (unsigned lanes = packet.hitting() & ~packet.in_doubt(); lanes;) {
        const int lane = pop_lane(lanes);
        hits.push_back({vertex[lane], packet.face[lane]});
        // What measuring the hit will read.
        __builtin_prefetch(&target_.faces[packet.face[lane]]);
        __builtin_prefetch(&source_.shape.vertices[vertex[lane]]);
      }
      for (unsigned lanes = packet.in_doubt(); lanes;) cast_alone(vertex[pop_lane(lanes)], hits);
    }
    all_.size = 0;
  }

 private:
  // Places in the bundle.
  struct PacketList {
    uint8_t list[kMostPackets + 1];
    size_t size = 0;

    const uint8_t* begin() const { return list; }
    const uint8_t* end() const { return list + size; }
    void add_if(bool wanted, size_t index) {
      list[size] = uint8_t(index);
      size += wanted;
    }
  };

  bool is_inward() const { return source_.options.method != Method::kOutward; }

  void visit(Child child, const PacketList& packets) {
    if (child.is_leaf) return visit_leaf(target_.tree.leaves[child.index], child.lanes(), packets);
    visit_node(target_.tree.nodes[child.index], child.lanes(), packets);
  }

  // The trees of a fine robot do not fit the cache.
  void prefetch(Child child) const {
    constexpr size_t kCacheLine = 64;
    const Tree& tree = target_.tree;
    const auto* start = child.is_leaf ? reinterpret_cast<const char*>(&tree.leaves[child.index])
                                      : reinterpret_cast<const char*>(&tree.nodes[child.index]);
    for (size_t at = 0; at <= sizeof(Leaf); at += kCacheLine) __builtin_prefetch(start + at);
  }

  // A packet's cone picks the boxes that its rays are tested against.
  [[gnu::flatten, gnu::noinline]] void visit_node(const Node& node, unsigned lanes,
                                                  const PacketList& packets) {
    const Box8 box(node.boxes);
    const Vec8 middle = box.along_axes(box.center - hub_);
    const Vec8 half = box.half + Vec8{slack_, slack_, slack_};
    const Float8 farthest = length_of(abs(middle) + half);
    unsigned near[kMostPackets], near_any = 0;
    for (const uint8_t index : packets) {
      const Cone& cone = packets_[index].cone;
      const Float8 width = min(farthest, cone.end - cone.start) * cone.spread;
      const Vec8 grown = half + Vec8{width, width, width};
      const Span8 inside = span_in_box(middle - grown, middle + grown, box.along_axes(cone.axis()),
                                       {cone.start, cone.end});
      near[index] = within(inside.enter, inside.leave);
      near_any |= near[index];
    }
    lanes &= near_any;
    for (unsigned rest = lanes; rest;) prefetch(node.child[pop_lane(rest)]);
    BoxesFromHub boxes{node.boxes, {}, {}};
    store(middle - half, boxes.low);
    store(middle + half, boxes.high);
    // The boxes that the rays reach first go first, since a hit shortens its ray.
    Lanes order;
    (dot(middle, middle) * (is_inward() ? -1.f : 1.f)).store(order);
    while (lanes) {
      const int lane = pop_least(lanes, order);
      PacketList passing, entering;
      for (const uint8_t index : packets) passing.add_if(near[index] >> lane & 1, index);
      for (const uint8_t index : passing)
        entering.add_if(packets_[index].enters(boxes, lane), index);
      if (entering.size) visit(node.child[lane], entering);
    }
  }

  [[gnu::flatten, gnu::noinline]] void visit_leaf(const Leaf& leaf, unsigned lanes,
                                                  const PacketList& packets) {
    const TrianglesFromHub triangles(leaf, hub_, slack_);
    for (int lane = 0; lane < kWidth; ++lane)
      lanes &= ~(unsigned(leaf.face[lane] >= target_.mesh_face_count) << lane);
    const Vec8 side[3] = {load(triangles.side[0]), load(triangles.side[1]),
                          load(triangles.side[2])};
    const Vec8 size{length_of(side[0]), length_of(side[1]), length_of(side[2])};
    for (const uint8_t index : packets) {
      RayPacket& packet = packets_[index];
      const Vec8 axis = packet.cone.axis();
      const Vec8 along{dot(side[0], axis), dot(side[1], axis), dot(side[2], axis)};
      const Vec8 play = size * packet.cone.spread, most = along + play, least = along - play;
      const Float8 inside = max(min(most.x, most.y, most.z), -max(least.x, least.y, least.z));
      for (unsigned near = lanes & within(-slack_, inside); near;) {
        const int lane = pop_lane(near);
        packet.cross(triangles, lane, leaf.face[lane], slack_);
      }
    }
  }

  [[gnu::noinline]] void cast_alone(uint32_t vertex, std::vector<VertexHit>& hits) const {
    if (!has_ray(source_.vertex(vertex), source_.hub)) return;
    if (const auto crossing = cast(target_, source_.ray(vertex)))
      hits.push_back({vertex, crossing->face});
  }

  const RaySource& source_;
  const Shape& target_;
  const Vec8 hub_;
  const float slack_, tolerance_;
  PacketList all_;
  RayPacket packets_[kMostPackets];
};

}  // namespace vrc::VRC_ISA
