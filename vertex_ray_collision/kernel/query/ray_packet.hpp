// Eight rays on lines through one point, the hub, against one box or triangle at a time. Each test
// leaves `slack` for rounding: the most that a ray in single precision strays from the exact one.
#pragma once

#include "gaps.hpp"

namespace vrc::VRC_ISA {

// A stretch of eight lines through the hub, as distances from it.
struct Span8 {
  Float8 enter, leave;
};

// Where speed * distance is between `low` and `high`. A speed of 0 gives infinities, which compare
// rightly, or a NaN on the very border, which is outside the slack.
inline Span8 span_in_slab(Float8 low, Float8 high, Float8 speed) {
  const Float8 inverse = 1.f / speed, one = low * inverse, other = high * inverse;
  return {min(one, other), max(one, other)};
}

// The part of `whole` that is in a box, along the box's axes.
inline Span8 span_in_box(const Vec8& low, const Vec8& high, const Vec8& speed, const Span8& whole) {
  const Span8 x = span_in_slab(low.x, high.x, speed.x), y = span_in_slab(low.y, high.y, speed.y),
              z = span_in_slab(low.z, high.z, speed.z);
  return {max(max(x.enter, y.enter, z.enter), whole.enter),
          min(min(x.leave, y.leave, z.leave), whole.leave)};
}

// A node's boxes, each along its own axes and with the hub as the origin.
struct BoxesFromHub {
  const Boxes& boxes;
  Lanes3 low, high;
};

// A leaf's triangles, with the hub as the origin. A line through the hub passes inside a triangle
// when it is on the same side of the three planes through the hub and an edge.
struct TrianglesFromHub {
  Lanes3 side[3];  // the normals of those planes, each as long as its edge is far from the hub
  // A slab around the triangle. All corners are projected, so it holds however badly the normal
  // was rounded.
  Lanes3 up;
  Lanes floor, ceiling;

  TrianglesFromHub(const Leaf& leaf, const Vec8& hub, float slack) {
    const Triangle8 t = triangles_of(leaf);
    for (int i = 0; i < 3; ++i) {
      const Vec8 edge = t[(i + 1) % 3] - t[i];
      store(cross(t[i] - hub, edge) * (1.f / length_of(edge)), side[i]);
    }
    const Vec8 normal = normal_of(t);
    const Float8 height[3] = {dot(normal, t[0] - hub), dot(normal, t[1] - hub),
                              dot(normal, t[2] - hub)};
    const Float8 thickness = length_of(normal) * slack;
    store(normal, up);
    (min(height[0], height[1], height[2]) - thickness).store(floor);
    (max(height[0], height[1], height[2]) + thickness).store(ceiling);
  }
};

// Holds a packet's rays: their directions are within `spread` of its axis, and they run between
// the distances `start` and `end` from the hub.
struct Cone {
  float x, y, z, spread, start, end;

  Vec8 axis() const { return {x, y, z}; }
};

// Eight rays, each from hub + way * start to hub + way * end.
struct RayPacket {
  Vec8 way;
  Float8 start, end;
  // The nearest face that is surely hit lies between `first` and `end`, and no other face can lie
  // before `rival`.
  Float8 first, rival;
  uint32_t face[kWidth];
  const VertexBlock* vertices;
  unsigned lanes;  // those that cast a ray
  Cone cone;

  unsigned hitting() const { return lanes & within(first, end); }
  unsigned in_doubt() const { return lanes & within(rival, end); }

  bool enters(const BoxesFromHub& node, int lane) const {
    const Vec8 speed = Box8(node.boxes, lane).along_axes(way);
    const Span8 inside =
        span_in_box(broadcast(node.low, lane), broadcast(node.high, lane), speed, {start, end});
    return within(inside.enter, inside.leave);
  }

  // A sure hit shortens its ray, and makes a rival of the one before.
  void cross(const TrianglesFromHub& leaf, int lane, uint32_t its_face, Float8 slack) {
    const auto along = [&](const Lanes3& normals) { return dot(broadcast(normals, lane), way); };
    const Float8 a = along(leaf.side[0]), b = along(leaf.side[1]), c = along(leaf.side[2]);
    const Float8 inside = max(min(a, b, c), -max(a, b, c));
    const Span8 at = span_in_slab(leaf.floor.lane[lane], leaf.ceiling.lane[lane], along(leaf.up));
    const Float8 surely_missed = max(-slack - inside, at.enter - end, start - at.leave);
    const Float8 surely_hit = min(inside - slack, end - at.leave, at.enter - start);
    const Float8 possible = if_less(0.f, surely_missed, kHugeFloat, at.enter);
    rival = min(if_less(0.f, surely_hit, first, possible), rival);
    first = if_less(0.f, surely_hit, at.enter, first);
    end = if_less(0.f, surely_hit, at.leave, end);
    set_if_less(0.f, surely_hit, its_face, face);
  }
};

}  // namespace vrc::VRC_ISA
