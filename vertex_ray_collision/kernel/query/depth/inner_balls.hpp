// Lower bounds on a depth. If one point is the centre of a ball in each body, no shift that is
// shorter than the sum of their radii parts them. Between rounded bodies that bound is nearly
// tight.
#pragma once

#include "placed_pair.hpp"

namespace vrc::VRC_ISA {

// Whether a lower bound shows that a shift of this length is within 1% of the least.
inline bool is_proved(double length, double lower_bound) {
  return lower_bound > 0.99 * length + kTouch;
}

// The largest ball around a point that the surface of a body of meshes does not enter.
class FreeBall {
 public:
  FreeBall(const std::vector<PlacedShape>& body, const Vec3& center, double most)
      : body_(body), center_(center), radius_(most) {
    for (const PlacedShape& placed : body)
      if (const auto match =
              match_point<true>(MeshTarget(*placed.shape), placed.pose.undo(center), radius_))
        radius_ = match->distance;
  }

  double radius() const { return radius_; }
  // Outside the body it is negative: a point of the body is that near.
  double inner_radius() const {
    return radius_ > kTouch && solid_at(body_, center_) ? radius_ : -radius_;
  }

 private:
  const std::vector<PlacedShape>& body_;
  const Vec3 center_;
  double radius_;
};

// Tries centres between the two points that touch once `shift` has parted the bodies.
inline double depth_by_inner_balls(const PlacedPair& pair, const Vec3& on_a, const Vec3& shift) {
  if (pair.has_balls()) return 0;
  const double length = norm(shift), useless = length / 4;
  double bound = 0;
  for (const double share : {0.5, 0.0, 1.0}) {
    const Vec3 center = on_a - shift * share;
    const FreeBall in_a(pair.first, center, length), in_b(pair.second, center, length);
    if (in_a.radius() + in_b.radius() > max(bound, useless))
      bound = max(bound, in_a.inner_radius() + in_b.inner_radius());
    if (bound < useless || is_proved(length, bound)) break;
  }
  return bound;
}

}  // namespace vrc::VRC_ISA
