// Two bodies, each of one or more shapes, of which the second may be shifted.
#pragma once

#include "../../watchdog.hpp"
#include "../containment.hpp"
#include "pieces.hpp"

namespace vrc::VRC_ISA {

inline bool is_touch(const std::optional<Gap>& gap) { return gap && gap->distance <= kTouch; }

// How far a point in a solid can go along a unit vector and stay inside.
inline double to_surface(const PlacedShape& solid, const Vec3& point, const Vec3& way) {
  const Ray ray{solid.pose.undo(point), solid.pose.rotation.undo(way), kInfinity};
  const auto wall = first_wall(*solid.shape, ray.origin, ray.direction);
  return wall ? wall->distance : 0;
}

// The shape of a body, if any, that a point is inside.
inline const PlacedShape* solid_at(const std::vector<PlacedShape>& body, const Vec3& point) {
  for (const PlacedShape& placed : body)
    if (is_in_material(*placed.shape, placed.pose.undo(point))) return &placed;
  return nullptr;
}

// One body inside the other.
struct Burial {
  Vec3 point;     // in both, if the second is not shifted
  double length;  // of a further shift, along the way given, throughout which they overlap
};

// The frame's origin should be near the bodies, for precision.
struct PlacedPair {
  std::vector<PlacedShape> first, second;
  Watchdog* watchdog = nullptr;

  // A cloud is always a body of its own.
  bool has_balls() const { return first[0].shape->cloud || second[0].shape->cloud; }

  bool has_exact_hulls() const {
    const auto is_exact = [](const PlacedShape& it) { return has_quick_support(*it.shape); };
    return std::all_of(first.begin(), first.end(), is_exact) &&
           std::all_of(second.begin(), second.end(), is_exact);
  }

  bool is_convex() const {
    return first.size() == 1 && second.size() == 1 && first[0].shape->is_convex &&
           second[0].shape->is_convex;
  }

  Piece piece(const FacePair& faces) const {
    return {first[faces.shapes / second.size()], second[faces.shapes % second.size()], faces};
  }

  // Two faces that meet, if any do.
  std::optional<FacePair> crossing(const Vec3& shift) const {
    if (watchdog) watchdog->check();
    std::optional<FacePair> faces;
    for_each_near_pair(shift, kContact, [&](const ShapePair& pair) {
      if (const auto witness = any_within(*pair.a.shape, *pair.b.shape, pair.b_from_a, kContact))
        faces = FacePair{pair.index, witness->face_a, witness->face_b};
      return faces.has_value();
    });
    return faces;
  }

  // For bodies whose surfaces do not meet: nothing unless one is inside the other.
  std::optional<Burial> buried(const Vec3& shift, const Vec3& way) const {
    std::optional<Burial> burial;
    const auto inside = [&](const PlacedShape& inner, const PlacedShape& outer,
                            const Transform& outer_from_inner, const Vec3& inner_way) {
      return for_each_component_inside(
          *inner.shape, *outer.shape, outer_from_inner, [&](const Vec3& point) {
            burial = Burial{outer.pose * point, to_surface(outer, outer.pose * point, inner_way)};
            return true;
          });
    };
    for_each_near_pair(shift, 0, [&](const ShapePair& pair) {
      return inside(pair.a, pair.b, pair.b_from_a, way * -1) ||
             inside(pair.b, pair.a, pair.b_from_a.inverse(), way);
    });
    return burial;
  }

  bool is_buried(const Vec3& shift) const { return buried(shift, unit(kProbes[0])).has_value(); }

  // Whether a component of one body may get into the other through a crack, without coming within
  // reach.
  bool may_slip(double reach) const {
    for (const PlacedShape& a : first)
      for (const PlacedShape& b : second)
        if (either_may_slip(*a.shape, *b.shape, reach)) return true;
    return false;
  }

  // Given what `gap` found. That search ends at any faces within kTouch, though others may cross.
  bool overlaps(const Vec3& shift, const std::optional<Gap>& gap) const {
    return (is_touch(gap) && (gap->distance <= kContact / 2 || crossing(shift))) ||
           is_buried(shift);
  }

  // The closest points of the surfaces, if they are within `reach`.
  std::optional<Gap> gap(const Vec3& shift, double reach) const {
    std::optional<Gap> best;
    for_each_near_pair(shift, reach, [&](const ShapePair& pair) {
      const auto near = nearest_within(*pair.a.shape, *pair.b.shape, pair.b_from_a, reach);
      if (!near) return false;
      best =
          Gap{near->distance, pair.b.pose * near->on_a + shift, pair.b.pose * near->on_b + shift};
      reach = near->distance;
      return reach == 0;
    });
    return best;
  }

  // Of the shifts at which the bodies' convex hulls meet, the farthest along a unit vector.
  Corner farthest_corner(const Vec3& direction) const {
    const Vec3 on_a = farthest(first, direction);
    return {on_a - farthest(second, direction * -1), on_a};
  }

  // A lower bound on the gap between the bodies' extents along a unit vector.
  double gap_along(const Vec3& direction) const {
    return -dot(direction, farthest_corner(direction).shift) -
           2 * kFloatSlack * (largest_radius(first) + largest_radius(second));
  }

 private:
  struct ShapePair {
    uint32_t index;
    const PlacedShape &a, &b;
    Transform b_from_a;
  };

  // Calls visit(pair), until it returns true, for all shapes but those plainly beyond `reach`.
  template <class Visit>
  void for_each_near_pair(const Vec3& shift, double reach, Visit visit) const {
    uint32_t index = 0;
    for (const PlacedShape& a : first) {
      const Transform pose_a{a.pose.rotation, a.pose.origin - shift};
      for (const PlacedShape& b : second) {
        const Vec3 outside = abs(b.pose.undo(pose_a.origin)) - b.shape->half;
        const bool near = largest(outside) <= a.shape->radius + reach + kTouch;
        if (near && visit(ShapePair{index, a, b, b.pose.undo(pose_a)})) return;
        ++index;
      }
    }
  }

  static Vec3 farthest(const std::vector<PlacedShape>& body, const Vec3& direction) {
    Vec3 best = body[0].farthest(direction);
    for (size_t i = 1; i < body.size(); ++i) {
      const Vec3 point = body[i].farthest(direction);
      if (dot(direction, point - best) > 0) best = point;
    }
    return best;
  }

  static double largest_radius(const std::vector<PlacedShape>& body) {
    double radius = 0;
    for (const PlacedShape& placed : body) radius = max(radius, placed.shape->radius);
    return radius;
  }
};

}  // namespace vrc::VRC_ISA
