// All that the depth search knows about what shapes are made of.
#pragma once

#include "../closest_points.hpp"
#include "half_spaces.hpp"

namespace vrc::VRC_ISA {

// A shape with its pose in a frame that both bodies of a pair share.
struct Placed {
  const Shape* shape;
  Transform pose;

  // The point that lies farthest along a unit vector, to within kFloatSlack of the shape's radius.
  Vec3 farthest(const Vec3& direction) const {
    const Vec3 along = pose.rotation.undo(direction);
    const Vec8 along8 = broadcast(along);
    const std::vector<Vec3>& vertices = shape->vertices;
    size_t best = 0;
    double most = dot(along, vertices[0]);
    for (size_t block = 0; block < shape->vertex_lanes.size(); ++block) {
      const Float8 heights = dot(along8, load(shape->vertex_lanes[block]));
      for (unsigned lanes = within(float(most), heights); lanes;) {
        const size_t v = block * kWidth + pop_lane(lanes);
        if (v >= vertices.size() || dot(along, vertices[v]) <= most) continue;
        best = v;
        most = dot(along, vertices[v]);
      }
    }
    return pose * vertices[best];
  }
};

// The search counts faces as touching within kContact, and leaves kSkin between those it parts.
constexpr double kContact = 2e-8, kSkin = 4e-8;

// The shifts of the second body at which two faces meet. They form a convex set: the Minkowski
// difference of the faces.
class Piece {
 public:
  Piece(const Placed& a, const Placed& b, FacePair faces)
      : a_(a.shape->triangle(faces.face_a)), b_(b.shape->triangle(faces.face_b)), faces_(faces) {
    for (Vec3& corner : a_) corner = a.pose * corner;
    for (Vec3& corner : b_) corner = b.pose * corner;
  }

  // The shifts that keep the faces apart along any unit vector.
  HalfSpace beyond(const Vec3& normal) const {
    const double front = max(max(dot(normal, a_[0]), dot(normal, a_[1])), dot(normal, a_[2]));
    const double back = min(min(dot(normal, b_[0]), dot(normal, b_[1])), dot(normal, b_[2]));
    return {normal, front - back + kSkin, faces_};
  }

  // Calls visit(half_space) for each way out of the piece from a shift inside it. Those of two
  // triangles are the piece's facets, wherever the shift is.
  template <class Visit>
  void for_ways_out(const Vec3& /*shift*/, Visit visit) const {
    const auto along = [&](const Vec3& axis) {
      if (dot(axis, axis) > 1e-40) visit(beyond(unit(axis)));
    };
    const auto both_ways = [&](const Vec3& axis) {
      along(axis);
      along(axis * -1);
    };
    const Vec3 edge_a[3] = {a_[1] - a_[0], a_[2] - a_[1], a_[0] - a_[2]};
    const Vec3 edge_b[3] = {b_[1] - b_[0], b_[2] - b_[1], b_[0] - b_[2]};
    const Vec3 normal_a = cross(edge_a[0], edge_a[1]), normal_b = cross(edge_b[0], edge_b[1]);
    both_ways(normal_a);
    both_ways(normal_b);
    const Vec3 tilt = cross(normal_a, normal_b);
    if (dot(tilt, tilt) <= 1e-18 * dot(normal_a, normal_a) * dot(normal_b, normal_b)) {
      for (int i = 0; i < 3; ++i) {
        along(cross(edge_a[i], normal_a));
        along(cross(normal_b, edge_b[i]));
      }
      return;
    }
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        // Two edges make a facet if their triangles' third corners lie on opposite sides of it.
        const Vec3 axis = cross(edge_a[i], edge_b[j]);
        const double side_a = dot(axis, edge_a[(i + 1) % 3]);
        const double side_b = dot(axis, edge_b[(j + 1) % 3]);
        if (side_a * side_b < 0) along(side_a < 0 ? axis : axis * -1);
      }
    }
  }

  // The faces' closest points with the second body shifted.
  Closest<Vec3> closest(const Vec3& shift) const {
    return triangle_distance(a_, {b_[0] + shift, b_[1] + shift, b_[2] + shift});
  }

 private:
  Triangle a_, b_;
  FacePair faces_;
};

}  // namespace vrc::VRC_ISA
