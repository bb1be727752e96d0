// Whether a shape whose points move along their chords may come near one that stands still. Both
// trees are walked together, in the still shape's frame, in single precision: "no" is a proof,
// and "yes" only says that a shorter stretch must be tried.
#pragma once

#include "../point_targets.hpp"
#include "swept_gaps.hpp"

namespace vrc::VRC_ISA {

// Each side is a MeshTarget or a CloudTarget. A point counts as a triangle with equal corners.
template <class Moving, class Still>
class SweptProximity {
 public:
  // `from` and `to` give the still frame from the moving one. `bound` includes room for rounding.
  SweptProximity(const Moving& moving, const Still& still, const Transform& from,
                 const Transform& to, double bound)
      : moving_(moving),
        still_(still),
        halfway_(blend(from, 0.5, to, 0.5)),
        shift_(blend(from, -0.5, to, 0.5)),
        sine_(half_turn_sine(shift_.x, shift_.y, shift_.z)),
        bound_(to_bound(bound + moving.radius() + still.radius())) {}

  bool search() const {
    if (moving_.empty() || still_.empty()) return false;
    const SweptBoxes top = sweep(0);
    return visit(cursor(moving_, 0, 0), top, cursor(still_, 0, 0));
  }

 private:
  // One subtree, by the node and lane that hold its box; in a leaf, the items not yet ruled out.
  struct Cursor {
    uint32_t node;
    int lane;
    float size;
    Child child;
    unsigned lanes;
  };

  // The boxes of one moving node.
  struct SweptBoxes {
    Boxes halfway;
    Lanes3 shift;
    Lanes blur;

    SweptBox8 all() const { return {Box8(halfway), load(shift), blur}; }
    SweptBox8 one(int i) const { return {Box8(halfway, i), broadcast(shift, i), blur.lane[i]}; }
  };

  static Transform blend(const Transform& a, double u, const Transform& b, double v) {
    const Rotation &r = a.rotation, &s = b.rotation;
    return {{r.x * u + s.x * v, r.y * u + s.y * v, r.z * u + s.z * v}, a.origin * u + b.origin * v};
  }

  template <class Target>
  static Cursor cursor(const Target& target, uint32_t node, int lane) {
    const Child child = target.child(node, lane);
    return {node, lane, target.size(node, lane), child, child.lanes()};
  }

  SweptBoxes sweep(uint32_t node) const {
    const Box8 boxes = moving_.boxes(node);
    SweptBoxes swept;
    store(halfway_ * boxes.center, swept.halfway.center);
    for (int i = 0; i < 3; ++i) store(halfway_.rotate(boxes.axis[i]), swept.halfway.axis[i]);
    store(boxes.half, swept.halfway.half);
    store(shift_ * boxes.center, swept.shift);
    blur_of(boxes.half, sine_).store(swept.blur);
    return swept;
  }

  SweptTriangle8 swept_triangles(const Cursor& leaf) const {
    const Triangle8 own = moving_.triangles(leaf.child.index);
    SweptTriangle8 swept;
    for (int i = 0; i < 3; ++i) {
      const Vec8 halfway = halfway_ * own[i], shift = shift_ * own[i];
      swept.from[i] = halfway - shift;
      swept.to[i] = halfway + shift;
    }
    return swept;
  }

  // Keeps the lanes whose gap is within the bound; false if none is left.
  bool narrow(unsigned& lanes, Float8 gap) const { return lanes &= within(gap, bound_); }

  // `x` is on the moving side, and its box is among `boxes`.
  [[gnu::flatten, gnu::noinline]] bool visit(Cursor x, const SweptBoxes& boxes, Cursor y) const {
    if (x.child.is_leaf && y.child.is_leaf) return visit_leaves(x, boxes, y);
    if (!x.child.is_leaf && (y.child.is_leaf || x.size > y.size)) {
      if (y.size > x.size &&
          !narrow(y.lanes, swept_gap(boxes.one(x.lane), still_.triangles(y.child.index))))
        return false;
      const SweptBoxes inner = sweep(x.child.index);
      return in_order<false>(
          bound_, swept_gap(inner.all(), still_.box(y.node, y.lane)), x.lanes,
          [&](int lane) { return visit(cursor(moving_, x.child.index, lane), inner, y); });
    }
    if (x.size > y.size &&
        !narrow(x.lanes, swept_gap(swept_triangles(x), still_.box(y.node, y.lane))))
      return false;
    const Float8 gap = swept_gap(boxes.one(x.lane), still_.boxes(y.child.index));
    return in_order<false>(bound_, gap, y.lanes, [&](int lane) {
      return visit(x, boxes, cursor(still_, y.child.index, lane));
    });
  }

  [[gnu::flatten, gnu::noinline]] bool visit_leaves(Cursor x, const SweptBoxes& boxes,
                                                    Cursor y) const {
    const Triangle8 still = still_.triangles(y.child.index);
    if (!narrow(y.lanes, swept_gap(boxes.one(x.lane), still))) return false;
    const SweptTriangle8 moving = swept_triangles(x);
    Lanes3 from[3], to[3];
    for (int i = 0; i < 3; ++i) {
      store(moving.from[i], from[i]);
      store(moving.to[i], to[i]);
    }
    return in_order<false>(
        bound_, swept_gap(moving, still_.box(y.node, y.lane)), x.lanes, [&](int lane) {
          return may_meet({broadcast_triangle(from, lane), broadcast_triangle(to, lane)}, still,
                          y.lanes);
        });
  }

  // Tries ever dearer axes, until each lane has one that parts it.
  bool may_meet(const SweptTriangle8& moving, const Triangle8& still, unsigned lanes) const {
    const auto is_left = [&](const Vec8& axis) {
      return narrow(lanes, swept_gap_along(axis, moving, still));
    };
    const Triangle8 halfway = moving.halfway();
    if (!is_left(normal_of(still)) || !is_left(normal_of(halfway))) return false;
    const Closest<Vec8> closest = closest_points(halfway, still);
    return is_left(closest.on_b - closest.on_a);
  }

  const Moving moving_;
  const Still still_;
  const Transform8 halfway_, shift_;  // give a point's place halfway, and half of its chord
  const Float8 sine_;
  const float bound_;
};

inline bool may_sweep_within(const Shape& moving, const Shape& still, const Transform& from,
                             const Transform& to, double bound) {
  const auto against = [&](const auto& mover) {
    return still.cloud ? SweptProximity(mover, CloudTarget(still), from, to, bound).search()
                       : SweptProximity(mover, MeshTarget(still), from, to, bound).search();
  };
  return moving.cloud ? against(CloudTarget(moving)) : against(MeshTarget(moving));
}

}  // namespace vrc::VRC_ISA
