// The nearest pairs of a whole scene. Those that overlap are at 0; distances.hpp gives depths.
#pragma once

#include "contacts.hpp"

namespace vrc::VRC_ISA {

// The nearest few pairs of bodies so far.
class Ranking {
 public:
  Ranking(const Stage& stage, size_t count) : stage_(stage), count_(count) {}

  bool full() const { return list.size() == count_; }

  // The distance that a candidate must beat to change the list.
  double to_beat(const Candidate& c, double limit) const {
    for (const NearestPair& entry : list)
      if (entry.bodies == stage_.bodies(c)) return entry.distance;
    return full() ? list.back().distance : limit;
  }

  void enter(const Candidate& c, const Gap& witness, double distance) {
    const Transform pose = stage_.pose(c.b);
    const NearestPair entry{stage_.bodies(c), distance, {pose * witness.on_a, pose * witness.on_b}};
    size_t at = 0;
    while (at < list.size() && !(list[at].bodies == entry.bodies)) ++at;
    if (at == list.size() && full()) --at;
    if (at == list.size()) list.push_back(entry);
    for (; at > 0 && list[at - 1].distance > distance; --at) list[at] = list[at - 1];
    list[at] = entry;
  }

  std::vector<NearestPair> list;

 private:
  const Stage& stage_;
  const size_t count_;
};

inline std::vector<NearestPair> nearest(const World& world, const double* q, double limit,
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
