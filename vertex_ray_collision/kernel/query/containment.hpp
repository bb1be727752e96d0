// Whether a point, or a whole connected component, is in a solid's material.
#pragma once

#include "enclosure.hpp"
#include "point_traversal.hpp"
#include "proximity.hpp"

namespace vrc::VRC_ISA {

// Directions that line up with nothing that people model.
constexpr Vec3 kProbes[] = {{0.4713, 0.5839, 0.6610},   {-0.7303, 0.2711, -0.6271},
                            {0.3119, -0.8731, 0.3747},  {-0.2357, -0.4127, 0.8798},
                            {0.8663, -0.1973, -0.4589}, {-0.5297, 0.8087, 0.2557},
                            {0.1511, 0.6421, -0.7516},  {-0.6133, -0.6907, -0.3831}};

// What one ray to infinity says; nothing if it meets an edge, where crossings cannot be counted.
inline std::optional<bool> probe(const Shape& shape, const Vec3& point, const Vec3& direction) {
  static thread_local std::vector<std::pair<uint32_t, int>> scratch;
  auto& crossings = scratch;
  crossings.clear();
  bool unsure = false;
  RayTraversal(shape, {point, unit(direction), kInfinity}, [&](const Crossing& crossing, Ray&) {
    const FaceRole role = shape.shells.roles[crossing.face];
    if (!role.counted) return;
    unsure |= crossing.on_edge || crossing.distance < kRaySlack;
    crossings.emplace_back(+role.shell, crossing.leaving != role.flipped ? 1 : -1);
  });
  if (unsure) return {};
  std::sort(crossings.begin(), crossings.end());
  int material = 0;
  for (size_t i = 0; i < crossings.size();) {
    const uint32_t index = crossings[i].first;
    int winding = 0;
    for (; i < crossings.size() && crossings[i].first == index; ++i) winding += crossings[i].second;
    if (winding != 0) material += shape.shells.list[index].weight;
  }
  return material > 0;
}

// A shell may have cracks, so two rays must agree. In doubt, the point is inside.
inline bool in_shells(const Shape& shape, const Vec3& point) {
  int votes[2] = {};
  for (const Vec3& direction : kProbes) {
    const auto inside = probe(shape, point, direction);
    if (!inside) continue;
    ++votes[*inside];
    if (votes[*inside] == (shape.shells.watertight ? 1 : 2)) return *inside;
  }
  return true;
}

inline bool contains(const Shape& shape, const Vec3& point) {
  const bool in_shell = in_shells(shape, point);
  if (!shape.enclosure) return in_shell;
  return (in_shell || is_enclosed(shape, point)) && !in_cavity(shape, point, in_shell);
}

// For any shape and any point; the cheap tests go first.
inline bool is_in_material(const Shape& shape, const Vec3& point) {
  return shape.solid && in_bounds(shape, point) && contains(shape, point);
}

// Quicker, for drawing rays; no verdict uses it. It knows no thin walls or cavities of open shells.
inline bool plainly_contains(const Shape& shape, const Vec3& point) {
  if (in_shells(shape, point)) return true;
  return shape.enclosure && shape.enclosure->fill.at(point) == Space::kEnclosed &&
         !in_cavity(shape, point, false);
}

// Each point of a cloud is a component of its own. One test settles all those in a ball that the
// surface does not enter.
template <class Visit>
inline bool for_each_point_inside(const Shape& cloud, const Shape& outer,
                                  const Transform& outer_from_cloud, Visit visit) {
  const auto open = [&](const Vec3& center, double radius) {
    if (radius > outer.radius / 4 || !in_bounds(outer, center)) return true;  // not worth a test
    return match_point<false>(MeshTarget(outer), center, radius) || contains(outer, center);
  };
  const auto test = [&](uint32_t, const Vec3& point) {
    return is_in_material(outer, point) && visit(point);
  };
  return PointTraversal(cloud, outer, outer_from_cloud, 0, open, test).run();
}

// Calls visit(point) with a vertex, in `outer`'s frame, of each component of `inner` that is inside
// `outer`, until a call returns true. Only right for components that do not touch `outer`'s
// surface.
template <class Visit>
inline bool for_each_component_inside(const Shape& inner, const Shape& outer,
                                      const Transform& outer_from_inner, Visit visit) {
  if (!outer.solid) return false;
  if (inner.cloud) return for_each_point_inside(inner, outer, outer_from_inner, visit);
  for (const Component& component : inner.components) {
    Vec3 point;
    size_t in_box = 0;
    for (; in_box < component.size(); ++in_box) {
      point = outer_from_inner * inner.vertices[component[in_box]];
      if (!in_bounds(outer, point)) break;
    }
    if (in_box == component.size() && contains(outer, point) && visit(point)) return true;
  }
  return false;
}

// Whether a component of `inner` may get into `outer` through a crack without coming within
// `reach`.
inline bool may_slip_into(const Shape& inner, const Shape& outer, double reach) {
  if (!outer.enclosure) return false;
  const double half =
      inner.components.size() == 1 ? min(min(inner.half.x, inner.half.y), inner.half.z) : 0;
  return 2 * (half + reach) < outer.enclosure->fill.widest_crack();
}

inline bool either_may_slip(const Shape& a, const Shape& b, double reach) {
  return may_slip_into(a, b, reach) || may_slip_into(b, a, reach);
}

// For shapes whose surfaces do not touch: whether a component of one is inside the other.
inline bool one_holds_the_other(const Shape& a, const Shape& b, const Transform& b_from_a) {
  const auto any = [](const Vec3&) { return true; };
  return for_each_component_inside(a, b, b_from_a, any) ||
         for_each_component_inside(b, a, b_from_a.inverse(), any);
}

// Along the face normals of the shapes' own boxes. This settles most pairs of the broad phase.
[[gnu::flatten]] inline bool boxes_are_apart(const Shape& a, const Shape& b,
                                             const Transform& b_from_a, double reach) {
  const Rotation& r = b_from_a.rotation;
  const Vec3 along_b = abs(b_from_a.origin) - b.half - r.extent(a.half);
  const Vec3 b_in_a{dot(abs(r.x), b.half), dot(abs(r.y), b.half), dot(abs(r.z), b.half)};
  const Vec3 along_a = abs(r.undo(b_from_a.origin)) - a.half - b_in_a;
  return largest(max(along_a, along_b)) > reach + kFloatSlack * (a.radius + b.radius + reach);
}

[[gnu::noinline]] inline std::optional<Witness> search_contact(const Shape& a, const Shape& b,
                                                               const Transform& b_from_a,
                                                               double reach) {
  std::optional<Witness> witness = any_within(a, b, b_from_a, reach);
  const auto found = [&](const Vec3& point) {
    witness = Witness{{0, point, point}, 0, 0};
    return true;
  };
  if (!witness && !for_each_component_inside(a, b, b_from_a, found))
    for_each_component_inside(b, a, b_from_a.inverse(),
                              [&](const Vec3& point) { return found(b_from_a * point); });
  return witness;
}

// The verdict of `complete`: points, in b's frame, that show the two bodies to be within `reach`.
inline std::optional<Witness> contact_within(const Shape& a, const Shape& b,
                                             const Transform& b_from_a, double reach) {
  if (boxes_are_apart(a, b, b_from_a, reach)) return {};
  return search_contact(a, b, b_from_a, reach);
}

inline bool encloses(const Shape& outer, const Shape& inner) {
  const Transform outer_from_inner = outer.mesh_from_shape.undo(inner.mesh_from_shape);
  return !any_within(inner, outer, outer_from_inner, kTouch) &&
         contains(outer, outer_from_inner * inner.vertices[0]);
}

}  // namespace vrc::VRC_ISA
