// Verdicts and distances for a whole scene.
#pragma once

#include "bodies.hpp"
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

// The same by the scene's method. The pair collides unless AllowedContacts allows it.
inline bool in_contact(const Stage& stage, const Candidate& c) {
  const Shape &a = stage.shape(c.a), &b = stage.shape(c.b);
  const Transform b_from_a = stage.b_from_a(c);
  const RayOptions& options = stage.model.rays;
  const double reach = stage.reach(c);
  // No ray can hit a point, so every method measures clouds.
  if (a.cloud || b.cloud) return bool(contact_within(a, b, b_from_a, reach));
  const bool classic = options.method != Method::kComplete, padded = reach > kTouch;
  if ((!classic || padded) && contact_within(a, b, b_from_a, reach)) return true;
  if (!classic || !classic_boxes_meet(stage, c)) return false;
  return any_vertex_ray_hits(a, b, b_from_a, options) ||
         (options.both_ways && any_vertex_ray_hits(b, a, b_from_a.inverse(), options));
}

// The deepest overlaps go first, being the likeliest to collide.
inline bool any_collides(Stage& stage) {
  std::vector<Candidate>& candidates = stage.candidates();
  std::sort(candidates.begin(), candidates.end());
  AllowedContacts allowed(stage);
  for (const Candidate& c : candidates)
    if (in_contact(stage, c) && !allowed.allows(c)) return true;
  return false;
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

// The nearest few pairs of bodies so far.
class Ranking {
 public:
  Ranking(const Stage& stage, size_t count) : stage_(stage), count_(count) {}

  bool full() const { return list.size() == count_; }

  // The distance that a candidate must beat to change the list.
  double to_beat(const Candidate& c, double limit) const {
    for (const Separation& entry : list)
      if (entry.bodies == stage_.bodies(c)) return entry.distance;
    return full() ? list.back().distance : limit;
  }

  void enter(const Candidate& c, const Witness& witness, double distance) {
    const Transform pose = stage_.pose(c.b);
    const Separation entry{stage_.bodies(c), distance, {pose * witness.on_a, pose * witness.on_b}};
    size_t at = 0;
    while (at < list.size() && !(list[at].bodies == entry.bodies)) ++at;
    if (at == list.size() && full()) --at;
    if (at == list.size()) list.push_back(entry);
    for (; at > 0 && list[at - 1].distance > distance; --at) list[at] = list[at - 1];
    list[at] = entry;
  }

  std::vector<Separation> list;

 private:
  const Stage& stage_;
  const size_t count_;
};

inline std::vector<Separation> nearest(const World& world, const double* q, double limit,
                                       size_t count) {
  Stage stage(world, q);
  Ranking ranking(stage, count);
  std::vector<Candidate>& candidates = stage.candidates();
  std::sort(candidates.begin(), candidates.end());
  // Pairs that collide go before those in allowed contact, which are at 0 too.
  AllowedContacts allowed(stage);
  for (const bool is_allowed : {false, true}) {
    for (const Candidate& c : candidates) {
      if (ranking.to_beat(c, kInfinity) == 0 || (is_allowed && stage.padding(c) >= 0)) continue;
      const auto witness = true_contact(stage, c);
      if (witness && allowed.allows(c) == is_allowed) ranking.enter(c, *witness, 0);
    }
  }
  limit = min(limit, kFarthest);
  for (double radius = 0; !ranking.full() && radius < limit;) {
    radius = min(max(4 * radius, kFirstRadius), limit);
    std::vector<Candidate>& near = stage.candidates([radius](uint32_t) { return radius; });
    std::sort(near.begin(), near.end());
    for (const Candidate& c : near) {
      const double bound = ranking.to_beat(c, radius);
      if (bound == 0 || c.gap > bound) continue;
      const auto witness =
          nearest_within(stage.shape(c.a), stage.shape(c.b), stage.b_from_a(c), bound);
      if (witness) ranking.enter(c, *witness, witness->distance);
    }
  }
  return ranking.list;
}

}  // namespace vrc::VRC_ISA
