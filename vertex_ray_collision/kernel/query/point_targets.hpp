// What a point is measured against: the triangles of a mesh, or the centres of a cloud. The two
// answer the same questions, in their own shape's frame, so that each search is written once.
#pragma once

#include "gaps.hpp"

namespace vrc::VRC_ISA {

inline Float8 point_box_gap(const Vec8& point, const Box8& box) {
  return combined<true>(abs(box.along_axes(point - box.center)) - box.half);
}

class MeshTarget {
 public:
  explicit MeshTarget(const Shape& mesh) : shape(mesh) {}

  double radius() const { return 0; }
  bool empty() const { return false; }
  Child child(uint32_t node, int lane) const { return shape.tree.nodes[node].child[lane]; }
  float size(uint32_t node, int lane) const { return shape.tree.nodes[node].size.lane[lane]; }
  Box8 boxes(uint32_t node) const { return Box8(shape.tree.nodes[node].boxes); }
  Box8 box(uint32_t node, int lane) const { return Box8(shape.tree.nodes[node].boxes, lane); }
  uint32_t item(uint32_t leaf, int lane) const { return shape.tree.leaves[leaf].face[lane]; }

  // Lower bounds on the distances from a leaf's items to a box, and to a point.
  Float8 gaps(uint32_t leaf, const Box8& box) const {
    return triangle_box_gap<true>(triangles(leaf), box);
  }
  Float8 gaps(uint32_t leaf, const Vec8& point) const {
    const Triangle8 corners = triangles(leaf);
    const Triangle8 t{corners[0] - point, corners[1] - point, corners[2] - point};
    const Vec8 axis = closest_on_triangle(Vec8{0.f, 0.f, 0.f}, t);
    // All corners are projected, so the bound holds however badly the axis was rounded.
    return min(dot(axis, t[0]), dot(axis, t[1]), dot(axis, t[2])) / length_of(axis);
  }

  Vec3 closest(uint32_t face, const Vec3& point) const {
    return closest_on_triangle(point, shape.triangle(face));
  }

  Triangle8 triangles(uint32_t leaf) const { return triangles_of(shape.tree.leaves[leaf]); }

  const Shape& shape;
};

class CloudTarget {
 public:
  explicit CloudTarget(const Shape& cloud) : shape(cloud), tree_(*cloud.cloud) {}

  double radius() const { return tree_.radius; }
  bool empty() const { return tree_.points.empty(); }
  Child child(uint32_t node, int lane) const { return tree_.nodes[node].child[lane]; }
  float size(uint32_t node, int lane) const {
    const Lanes3& half = tree_.nodes[node].half;
    return half.x.lane[lane] + half.y.lane[lane] + half.z.lane[lane];
  }
  Box8 boxes(uint32_t node) const {
    const PointNode& of = tree_.nodes[node];
    return Box8(load(of.center), Transform8(Transform{}), load(of.half));
  }
  Box8 box(uint32_t node, int lane) const {
    const PointNode& of = tree_.nodes[node];
    return Box8(broadcast(of.center, lane), Transform8(Transform{}), broadcast(of.half, lane));
  }
  uint32_t item(uint32_t leaf, int lane) const { return tree_.leaves[leaf].index[lane]; }

  Float8 gaps(uint32_t leaf, const Box8& box) const {
    return point_box_gap(load(tree_.leaves[leaf].point), box);
  }
  Float8 gaps(uint32_t leaf, const Vec8& point) const {
    const Vec8 offset = load(tree_.leaves[leaf].point) - point;
    return sqrt(dot(offset, offset));
  }

  Vec3 closest(uint32_t index, const Vec3&) const { return tree_.points[index]; }

  // Each point as a triangle with equal corners.
  Triangle8 triangles(uint32_t leaf) const {
    const Vec8 points = load(tree_.leaves[leaf].point);
    return {points, points, points};
  }

  const Shape& shape;

 private:
  const PointTree& tree_;
};

}  // namespace vrc::VRC_ISA
