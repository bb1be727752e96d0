// Gaps along the normals of triangles, in double precision, for one against a leaf's eight. Where
// one fine mesh lines another, nearly all pairs of facing triangles are too close to a tie for
// single precision. These gaps settle them at a fraction of the cost of their distances.
#pragma once

#include "closest_points.hpp"

namespace vrc::VRC_ISA {

// The plain loops over lanes are left to the compiler to vectorise.
class ExactLeaf {
 public:
  void set(const Shape& shape, const Leaf& leaf) {
    for (int lane = 0; lane < kWidth; ++lane) {
      const Triangle t = shape.triangle(leaf.face[lane]);
      for (int i = 0; i < 3; ++i) corner_[i].set(lane, t[i]);
    }
    for (int lane = 0; lane < kWidth; ++lane) normal_.set(lane, unit_normal(triangle(lane)));
  }

  // The lanes whose triangles may be nearer to `other` than `distance`.
  unsigned nearer_than(const Triangle& other, double distance) const {
    const Vec3 normal = unit_normal(other);
    double gap[kWidth];
    for (int lane = 0; lane < kWidth; ++lane) {
      const Triangle own = triangle(lane);
      gap[lane] = max(gap_along(normal, other, own), gap_along(normal_[lane], other, own));
    }
    unsigned lanes = 0;
    for (int lane = 0; lane < kWidth; ++lane) lanes |= unsigned(gap[lane] < distance) << lane;
    return lanes;
  }

 private:
  Triangle triangle(int lane) const {
    return {corner_[0][lane], corner_[1][lane], corner_[2][lane]};
  }

  // Shorter, down to 0, for a triangle without an area.
  static Vec3 unit_normal(const Triangle& t) {
    const Vec3 normal = cross(t[1] - t[0], t[2] - t[0]);
    return normal * (1 / std::sqrt(dot(normal, normal) + 1e-200));
  }

  // All six corners are projected, so the bound holds however badly the axis was rounded.
  static double gap_along(const Vec3& axis, const Triangle& a, const Triangle& b) {
    const double a0 = dot(axis, a[0]), a1 = dot(axis, a[1]), a2 = dot(axis, a[2]);
    const double b0 = dot(axis, b[0]), b1 = dot(axis, b[1]), b2 = dot(axis, b[2]);
    return max(min(min(a0, a1), a2) - max(max(b0, b1), b2),
               min(min(b0, b1), b2) - max(max(a0, a1), a2));
  }

  ExactPoints corner_[3], normal_;
};

// The leaves of one shape that were used last. A search comes back to each many times.
class ExactLeaves {
 public:
  ExactLeaves() { std::fill_n(held_, kCount, ~0u); }

  const ExactLeaf& get(const Shape& shape, uint32_t leaf) {
    const size_t slot = leaf % kCount;
    if (held_[slot] != leaf) leaves_[slot].set(shape, shape.tree.leaves[leaf]);
    held_[slot] = leaf;
    return leaves_[slot];
  }

 private:
  static constexpr size_t kCount = 32;
  uint32_t held_[kCount];
  ExactLeaf leaves_[kCount];
};

}  // namespace vrc::VRC_ISA
