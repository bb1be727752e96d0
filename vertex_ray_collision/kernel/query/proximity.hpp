// How near two surfaces come: both trees are walked together, in the second shape's frame.
// Single precision rules pairs out; what is left is decided in double precision.
#pragma once

#include "exact_leaf.hpp"
#include "hull_distance.hpp"
#include "point_proximity.hpp"

namespace vrc::VRC_ISA {

// In b's frame, with the faces that the points lie on.
struct Witness : Gap {
  uint32_t face_a, face_b;  // in a cloud, the rows of the points
};

// kNearest: find the nearest pair of triangles within reach. Otherwise: stop at the first.
template <bool kNearest>
class Proximity {
 public:
  // With `keep` below 1, the nearest may be missed, but no distance is below `keep` times the one
  // found, or times `reach` if none is.
  Proximity(const Shape& a, const Shape& b, const Transform& b_from_a, double reach, double keep)
      : a_(a),
        b_(b),
        b_from_a_(b_from_a),
        move_(b_from_a),
        slack_(float_slack(a, b, b_from_a)),
        keep_(keep) {
    set_reach(reach);
  }

  std::optional<Witness> search() {
    Boxes top;
    move(a_.tree.nodes[0].boxes, top);
    visit(Cursor(a_.tree.nodes[0], top, 0), Cursor(b_.tree.nodes[0], b_.tree.nodes[0].boxes, 0));
    return found_;
  }

 private:
  // A pair that is nearer by less than this (metres) may be passed over.
  static constexpr double kTie = 1e-10;
  // Up to so many ties are settled more cheaply one by one.
  static constexpr size_t kFewTies = 64;

  // One subtree: its box in b's frame and, in a leaf, the triangles not yet ruled out.
  // It fits two registers; a larger one is copied through memory, and stalls each visit.
  struct Cursor {
    const Boxes* boxes;
    Child child;
    uint16_t lane, lanes;

    Cursor(const Node& node, const Boxes& in_b, int i)
        : boxes(&in_b), child(node.child[i]), lane(uint16_t(i)), lanes(uint16_t(child.lanes())) {}
    float size() const {
      return boxes->half.x.lane[lane] + boxes->half.y.lane[lane] + boxes->half.z.lane[lane];
    }
    Box8 box() const { return Box8(*boxes, lane); }
  };

  void set_reach(double reach) {
    reach_ = reach;
    bound_ = to_bound(reach * keep_ + slack_);
  }

  void move(const Boxes& from, Boxes& to) const {
    store(move_ * load(from.center), to.center);
    for (int i = 0; i < 3; ++i) store(move_.rotate(load(from.axis[i])), to.axis[i]);
    store(load(from.half), to.half);
  }

  Triangle8 triangles_of_a(const Cursor& at) const {
    const Lanes3* corner = a_.tree.leaves[at.child.index].corner;
    return {move_ * load(corner[0]), move_ * load(corner[1]), move_ * load(corner[2])};
  }

  Triangle8 triangles_of_b(const Cursor& at) const {
    return triangles_of(b_.tree.leaves[at.child.index]);
  }

  // Keeps a leaf's triangles that are near the other box; false if none is.
  bool narrow(Cursor& leaf, const Triangle8& triangles, const Cursor& other) const {
    return leaf.lanes &= within(triangle_box_gap<kNearest>(triangles, other.box()), bound_);
  }

  // Keeps the triangles of each leaf that are near the other leaf along a unit vector from a to b.
  bool narrow(Cursor& x, const Triangle8& of_a, Cursor& y, const Triangle8& of_b,
              const Vec8& way) const {
    const Float8 front = max(dot(way, of_a[0]), dot(way, of_a[1]), dot(way, of_a[2]));
    const Float8 back = min(dot(way, of_b[0]), dot(way, of_b[1]), dot(way, of_b[2]));
    x.lanes &= within(-largest_lane(-back) - front, bound_);
    y.lanes &= within(back - largest_lane(front), bound_);
    return x.lanes && y.lanes;
  }

  static Float8 gap_between(const Box8& a, const Box8& b) {
    return kNearest ? max(box_gap<true>(a, b), center_gap(a, b)) : box_gap<false>(a, b);
  }

  // True when the search is over.
  [[gnu::flatten, gnu::noinline]] bool visit(Cursor x, Cursor y) {
    if (x.child.is_leaf && y.child.is_leaf) return visit_leaves(x, y);
    if (!x.child.is_leaf && (y.child.is_leaf || x.size() > y.size())) {
      if (y.size() > x.size() && !narrow(y, triangles_of_b(y), x)) return false;
      const Node& node = a_.tree.nodes[x.child.index];
      Boxes moved;
      move(node.boxes, moved);
      return in_order<kNearest>(bound_, gap_between(Box8(moved), y.box()), x.lanes,
                                [&](int lane) { return visit(Cursor(node, moved, lane), y); });
    }
    if (x.size() > y.size() && !narrow(x, triangles_of_a(x), y)) return false;
    const Node& node = b_.tree.nodes[y.child.index];
    return in_order<kNearest>(bound_, gap_between(Box8(node.boxes), x.box()), y.lanes,
                              [&](int lane) { return visit(x, Cursor(node, node.boxes, lane)); });
  }

  [[gnu::flatten, gnu::noinline]] bool visit_leaves(Cursor x, Cursor y) {
    const Triangle8 of_b = triangles_of_b(y);
    if (!kNearest && !narrow(y, of_b, x)) return false;
    const Triangle8 of_a = triangles_of_a(x);
    if constexpr (kNearest) {
      if (found_ && !narrow(x, of_a, y, of_b, broadcast(way_))) return false;
      const Vec8 offset = y.box().center - x.box().center;
      if (!narrow(x, of_a, y, of_b, offset * (1.f / length_of(offset)))) return false;
      if (!narrow(y, of_b, x)) return false;
    }
    Lanes3 moved[3];
    for (int i = 0; i < 3; ++i) store(of_a[i], moved[i]);
    const Float8 off_box = triangle_box_gap<kNearest>(of_a, y.box());
    return in_order<kNearest>(bound_, off_box, x.lanes, [&](int i) {
      const Triangle8 one = broadcast_triangle(moved, i);
      const uint32_t face = a_.tree.leaves[x.child.index].face[i];
      const Float8 off_plane = plane_gap(one, of_b);
      unsigned lanes = y.lanes & within(off_plane, bound_);
      if constexpr (kNearest) {
        if (found_ && (lanes & within(bound_ - float(2 * slack_), off_plane))) {
          ++ties_;
          if (ties_ > kFewTies) lanes &= nearer_by_planes(face, y);
        }
      }
      if (kNearest && found_ && lanes) lanes = may_be_nearer(face, y, lanes);
      if (!lanes) return false;
      const Float8 gap = reach_ > 2 * kTouch ? closest_gap(one, of_b) : edge_gap(one, of_b);
      return in_order<kNearest>(bound_, gap, lanes, [&](int j) {
        if (kNearest && found_ && !may_be_nearer(face, y, 1u << j)) return false;
        return decide(face, b_.tree.leaves[y.child.index].face[j]);
      });
    });
  }

  Triangle moved_triangle(uint32_t face_a) const {
    Triangle moved = a_.triangle(face_a);
    for (Vec3& corner : moved) corner = b_from_a_ * corner;
    return moved;
  }

  // For gaps between planes that single precision cannot tell from the nearest pair's so far.
  [[gnu::flatten, gnu::noinline]] unsigned nearer_by_planes(uint32_t face, const Cursor& y) {
    const ExactLeaf& leaf = exact_.get(b_, y.child.index);
    return leaf.nearer_than(moved_triangle(face), reach_ * keep_ - kTie);
  }

  // Ties are common (parallel faces; the triangles around the nearest vertex) and too close for
  // single precision. The direction of the nearest pair so far settles them in double, cheaply.
  unsigned may_be_nearer(uint32_t face, const Cursor& y, unsigned lanes) const {
    const Vec3 way_in_a = b_from_a_.rotation.undo(way_);
    const Triangle s = a_.triangle(face);
    const double front = max(max(dot(way_in_a, s[0]), dot(way_in_a, s[1])), dot(way_in_a, s[2])) +
                         dot(way_, b_from_a_.origin);
    for (unsigned rest = lanes; rest;) {
      const int j = pop_lane(rest);
      const Triangle t = b_.triangle(b_.tree.leaves[y.child.index].face[j]);
      if (min(min(dot(way_, t[0]), dot(way_, t[1])), dot(way_, t[2])) - front >=
          reach_ * keep_ - kTie)
        lanes ^= 1u << j;
    }
    return lanes;
  }

  // Faces that lie flat on each other are many, and too close for single precision. All corners
  // are projected, so the bound holds however badly the normal was rounded.
  bool is_off_plane(const Triangle& s, const Triangle& t) const {
    const Vec3 normal = cross(t[1] - t[0], t[2] - t[0]);
    const auto height = [&](const Vec3& p) { return dot(normal, p - t[0]); };
    const double own = max(std::abs(height(t[1])), std::abs(height(t[2])));
    const double h[3] = {height(s[0]), height(s[1]), height(s[2])};
    const double gap = max(min(min(h[0], h[1]), h[2]), -max(max(h[0], h[1]), h[2])) - own;
    return gap > 0 && gap * gap > reach_ * reach_ * dot(normal, normal);
  }

  [[gnu::flatten, gnu::noinline]] bool decide(uint32_t face_a, uint32_t face_b) {
    const Triangle moved = moved_triangle(face_a), other = b_.triangle(face_b);
    if (is_off_plane(moved, other) || is_off_plane(other, moved)) return false;
    const Closest<Vec3> closest = triangle_distance(moved, other);
    const double distance = std::sqrt(closest.squared);
    if (distance > reach_) return false;
    found_ = {{distance, closest.on_a, closest.on_b}, face_a, face_b};
    set_reach(distance);
    if (!kNearest || distance <= kTouch) return true;
    way_ = (closest.on_b - closest.on_a) * (1 / distance);
    return false;
  }

  const Shape &a_, &b_;
  const Transform& b_from_a_;
  const Transform8 move_;
  const double slack_, keep_;
  double reach_;
  float bound_;
  std::optional<Witness> found_;
  Vec3 way_;  // from a to b, of the nearest pair so far
  size_t ties_ = 0;
  std::conditional_t<kNearest, ExactLeaves, std::nullptr_t> exact_;
};

// The surfaces of a cloud's balls and of a mesh or a second cloud. Where they overlap, the distance
// is 0 and both points are one that the two share.
template <bool kNearest, class Target>
inline std::optional<Witness> search_cloud(const Shape& cloud, const Target& target,
                                           const Transform& target_from_cloud, double reach,
                                           double keep) {
  const auto match =
      CloudProximity<kNearest, Target>(cloud, target, target_from_cloud, reach, keep).search();
  if (!match) return {};
  const Vec3 way = match->distance > 0 ? unit(match->point - match->nearest) : Vec3{};
  const double on_target = min(target.radius(), match->distance);
  const double on_ball = max(match->distance - cloud.cloud->radius, on_target);
  return Witness{
      {on_ball - on_target, match->nearest + way * on_ball, match->nearest + way * on_target},
      match->index,
      match->item};
}

template <bool kNearest>
inline std::optional<Witness> search_shapes(const Shape& a, const Shape& b,
                                            const Transform& b_from_a, double reach, double keep) {
  if (!a.cloud && !b.cloud) return Proximity<kNearest>(a, b, b_from_a, reach, keep).search();
  if (!b.cloud) return search_cloud<kNearest>(a, MeshTarget(b), b_from_a, reach, keep);
  if (a.cloud) return search_cloud<kNearest>(a, CloudTarget(b), b_from_a, reach, keep);
  const auto in_a = search_cloud<kNearest>(b, MeshTarget(a), b_from_a.inverse(), reach, keep);
  if (!in_a) return {};
  return Witness{
      {in_a->distance, b_from_a * in_a->on_b, b_from_a * in_a->on_a}, in_a->face_b, in_a->face_a};
}

inline std::optional<Witness> any_within(const Shape& a, const Shape& b, const Transform& b_from_a,
                                         double reach) {
  return search_shapes<false>(a, b, b_from_a, reach, 1);
}

// For a point of a mesh's convex hull.
inline bool is_on_surface(const Shape& mesh, const Vec3& point) {
  constexpr double kRounding = 1e-10;  // metres
  return mesh.is_convex || match_point<false>(MeshTarget(mesh), point, kRounding);
}

// In b's frame. If the closest points of the convex hulls lie on the surfaces, no tree is walked.
inline std::optional<Gap> nearest_within(const Shape& a, const Shape& b, const Transform& b_from_a,
                                         double reach, double keep = 1) {
  if (const auto gap = hull_gap(a, b, b_from_a, reach)) {
    if (gap->distance > reach) return {};
    if (is_on_surface(a, b_from_a.undo(gap->on_a)) && is_on_surface(b, gap->on_b)) return gap;
  }
  return search_shapes<true>(a, b, b_from_a, reach, keep);
}

}  // namespace vrc::VRC_ISA
