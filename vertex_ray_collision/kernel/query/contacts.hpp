// Verdicts for a whole scene.
#pragma once

#include "bodies.hpp"
#include "pair_order.hpp"
#include "vertex_rays.hpp"

namespace vrc::VRC_ISA {

inline bool classic_boxes_meet(const Stage& stage, const Candidate& c) {
  const Box a = World::classic_box(stage.shape(c.a), stage.pose(c.a));
  return a.gap(World::classic_box(stage.shape(c.b), stage.pose(c.b))) <= kRaySlack;
}

// Whether two elements are within their padding, whatever the method. A negative one counts as 0.
inline std::optional<Witness> true_contact(const Stage& stage, const Candidate& c) {
  return contact_within(stage.shape(c.a), stage.shape(c.b), stage.b_from_a(c), stage.reach(c));
}

[[gnu::noinline]] inline bool rays_hit(const Stage& stage, const Candidate& c,
                                       const Transform& b_from_a) {
  const Shape &a = stage.shape(c.a), &b = stage.shape(c.b);
  const RayOptions& options = stage.model.rays;
  const double overhang = max(overhang_of_rays(a, options), overhang_of_rays(b, options));
  if (boxes_are_apart(a, b, b_from_a, overhang) || !classic_boxes_meet(stage, c)) return false;
  return any_vertex_ray_hits(a, b, b_from_a, options) ||
         (options.both_ways && any_vertex_ray_hits(b, a, b_from_a.inverse(), options));
}

// The same by the scene's method. The pair collides unless AllowedContacts allows it.
[[gnu::flatten]] inline bool in_contact(const Stage& stage, const Candidate& c) {
  const Shape &a = stage.shape(c.a), &b = stage.shape(c.b);
  const Transform b_from_a = stage.b_from_a(c);
  const double reach = stage.reach(c);
  // No ray can hit a point, so every method measures clouds.
  const bool by_rays = stage.model.rays.method != Method::kComplete && !a.cloud && !b.cloud;
  if ((!by_rays || reach > kTouch) && contact_within(a, b, b_from_a, reach)) return true;
  return by_rays && rays_hit(stage, c, b_from_a);
}

inline bool any_collides(Stage& stage) {
  AllowedContacts allowed(stage);
  return PairOrder::of_thread().any_of(stage.candidates(), [&](const Candidate& c) {
    return in_contact(stage, c) && !allowed.allows(c);
  });
}

inline void any_contact(const World& world, const double* q, size_t count, uint8_t* colliding) {
  Stage stage(world);
  for (size_t i = 0; i < count; ++i) {
    stage.place(q + i * world.model->chain->variable_count);
    colliding[i] = any_collides(stage);
  }
}

inline std::vector<BodyPair> contacts(const World& world, const double* q) {
  Stage stage(world, q);
  std::vector<BodyPair> pairs;
  AllowedContacts allowed(stage);
  for (const Candidate& c : stage.candidates()) {
    const BodyPair pair = stage.bodies(c);
    const auto place = std::lower_bound(pairs.begin(), pairs.end(), pair);
    if (place != pairs.end() && *place == pair) continue;
    if (in_contact(stage, c) && !allowed.allows(c)) pairs.insert(place, pair);
  }
  std::sort(pairs.begin(), pairs.end(),
            [&](const BodyPair& a, const BodyPair& b) { return world.precedes(a, b); });
  return pairs;
}

}  // namespace vrc::VRC_ISA
