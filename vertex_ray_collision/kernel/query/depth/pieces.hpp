// The shifts that two faces forbid, and the ways out of them.
#pragma once

#include "half_spaces.hpp"
#include "placed_shape.hpp"

namespace vrc::VRC_ISA {

// The search counts faces as touching within kContact, and leaves kSkin between those it parts.
constexpr double kContact = 2e-8, kSkin = 4e-8;

// The shifts of the second body at which two faces meet. They form a convex set: the Minkowski
// difference of the faces.
class Piece {
 public:
  Piece(const PlacedShape& a, const PlacedShape& b, FacePair faces)
      : a_(a.face(faces.face_a)),
        b_(b.face(faces.face_b)),
        radius_a_(a.radius()),
        radius_b_(b.radius()),
        has_ball_(a.shape->cloud || b.shape->cloud),
        faces_(faces) {}

  // The shifts that keep the faces apart along any unit vector.
  HalfSpace beyond(const Vec3& normal) const {
    const double front = max(max(dot(normal, a_[0]), dot(normal, a_[1])), dot(normal, a_[2]));
    const double back = min(min(dot(normal, b_[0]), dot(normal, b_[1])), dot(normal, b_[2]));
    return {normal, front - back + radius_a_ + radius_b_ + kSkin, faces_};
  }

  // Calls visit(half_space) for each way out of the piece from a shift inside it. Those of two
  // triangles are the piece's facets, wherever the shift is. A ball's are tangent planes.
  template <class Visit>
  void for_each_way_out(const Vec3& shift, Visit visit) const {
    const auto along = [&](const Vec3& axis) {
      if (dot(axis, axis) > 1e-40) visit(beyond(unit(axis)));
    };
    const auto both_ways = [&](const Vec3& axis) {
      along(axis);
      along(axis * -1);
    };
    const Edges a(a_), b(b_);
    both_ways(a.normal);
    both_ways(b.normal);
    if (has_ball_) {
      const auto radial = tangent(shift);
      visit(radial ? *radial : beyond(unit(Vec3{1, 2, 3})));
    }
    const Vec3 tilt = cross(a.normal, b.normal);
    const bool parallel =
        dot(tilt, tilt) <= 1e-18 * dot(a.normal, a.normal) * dot(b.normal, b.normal);
    const bool degenerate = a.is_degenerate || b.is_degenerate;
    if (parallel || degenerate) {
      // The piece may be flat, and then has a rim.
      const Vec3& up = a.is_degenerate && dot(b.normal, b.normal) > 0 ? b.normal : a.normal;
      for (int i = 0; i < 3; ++i) {
        both_ways(cross(a.edge[i], up));
        both_ways(cross(b.edge[i], up));
      }
    }
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        // Two edges make a facet if their triangles' third corners lie on opposite sides of it.
        const Vec3 axis = cross(a.edge[i], b.edge[j]);
        const double side_a = dot(axis, a.edge[(i + 1) % 3]);
        const double side_b = dot(axis, b.edge[(j + 1) % 3]);
        if (degenerate)
          both_ways(axis);
        else if (!parallel && side_a * side_b < 0)
          along(side_a < 0 ? axis : axis * -1);
      }
    }
  }

  // For a piece that is rounded, the half-space that touches it nearest to a shift.
  std::optional<HalfSpace> tangent(const Vec3& shift) const {
    if (radius_a_ + radius_b_ == 0) return {};
    const Closest<Vec3> cores = closest_cores(shift);
    if (cores.squared < 1e-24) return {};
    const HalfSpace radial = beyond(unit(cores.on_b - cores.on_a));
    // Over a large triangle, the slightest rounding of that direction costs much room.
    const Vec3 up = cross(a_[1] - a_[0], a_[2] - a_[0]) + cross(b_[1] - b_[0], b_[2] - b_[0]);
    if (dot(up, radial.normal) == 0) return radial;
    const HalfSpace flat = beyond(unit(dot(up, radial.normal) > 0 ? up : up * -1));
    return flat.violation(shift) <= radial.violation(shift) ? flat : radial;
  }

  // With the second body shifted so that the faces are apart: whether they all but touch, and
  // where.
  bool touches(const Vec3& shift) const {
    return std::sqrt(closest_cores(shift).squared) <= radius_a_ + radius_b_ + kTouch;
  }
  Vec3 point_on_a(const Vec3& shift) const {
    const Closest<Vec3> cores = closest_cores(shift);
    if (radius_a_ == 0 || cores.squared == 0) return cores.on_a;
    return cores.on_a + unit(cores.on_b - cores.on_a) * radius_a_;
  }

 private:
  struct Edges {
    Vec3 edge[3], normal;  // of a triangle without area, any vector across it
    bool is_degenerate;

    explicit Edges(const Triangle& t)
        : edge{t[1] - t[0], t[2] - t[1], t[0] - t[2]}, normal(cross(edge[0], edge[1])) {
      const Vec3& longer = dot(edge[0], edge[0]) > dot(edge[1], edge[1]) ? edge[0] : edge[1];
      const double squared = dot(longer, longer);
      is_degenerate = dot(normal, normal) <= 1e-20 * squared * squared;
      if (is_degenerate && squared > 0) normal = perpendicular(unit(longer));
    }
  };

  Closest<Vec3> closest_cores(const Vec3& shift) const {
    return triangle_distance(a_, {b_[0] + shift, b_[1] + shift, b_[2] + shift});
  }

  Triangle a_, b_;
  double radius_a_, radius_b_;
  bool has_ball_;
  FacePair faces_;
};

}  // namespace vrc::VRC_ISA
