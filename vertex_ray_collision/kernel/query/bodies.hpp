// From pairs of elements to pairs of whole bodies, which is what a depth belongs to.
#pragma once

#include "broad_phase.hpp"
#include "depth/depth.hpp"

namespace vrc::VRC_ISA {

// Calls visit(id) for each element of the body that the element `member` belongs to.
template <class Visit>
inline void for_each_element_with(const Stage& stage, uint32_t member, Visit visit) {
  const Element& known = stage.element(member);
  for (const Element& element : stage.world.body(known.body).elements)
    visit(is_obstacle(member) ? obstacle_id(element) : member - known.index + element.index);
}

// Fills `pair` with a candidate's two bodies. pose_of(id) gives an element's pose in its frame.
template <class PoseOf>
inline void place_bodies(const Stage& stage, const Candidate& c, PlacedPair& pair, PoseOf pose_of) {
  const auto fill = [&](uint32_t member, std::vector<PlacedShape>& body) {
    body.clear();
    for_each_element_with(stage, member,
                          [&](uint32_t e) { body.push_back({&stage.shape(e), pose_of(e)}); });
  };
  fill(c.a, pair.first);
  fill(c.b, pair.second);
}

// As they stand on the stage, along the world's axes. Returns the frame's origin in the world.
inline Vec3 place_bodies(const Stage& stage, const Candidate& c, PlacedPair& pair) {
  uint32_t first = c.a;
  if (!is_obstacle(first)) first -= stage.element(first).index;
  const Vec3 origin = stage.pose(first).origin;
  place_bodies(stage, c, pair, [&](uint32_t e) {
    const Transform pose = stage.pose(e);
    return Transform{pose.rotation, pose.origin - origin};
  });
  return origin;
}

inline bool are_whole_bodies(const Stage& stage, const Candidate& c) {
  const auto [a, b] = stage.bodies(c);
  return stage.world.body(a).elements.size() == 1 && stage.world.body(b).elements.size() == 1;
}

// Leaves one candidate for each pair of bodies, that with the least gap.
inline void keep_one_per_body_pair(const Stage& stage, std::vector<Candidate>& candidates) {
  const auto by_bodies = [&](const Candidate& x, const Candidate& y) {
    const BodyPair first = stage.bodies(x), second = stage.bodies(y);
    return first == second ? x.gap < y.gap : first < second;
  };
  const auto same_bodies = [&](const Candidate& x, const Candidate& y) {
    return stage.bodies(x) == stage.bodies(y);
  };
  const auto is_alone = [&](const Candidate& c) { return are_whole_bodies(stage, c); };
  const auto others = std::partition(candidates.begin(), candidates.end(), is_alone);
  std::sort(others, candidates.end(), by_bodies);
  candidates.erase(std::unique(others, candidates.end(), same_bodies), candidates.end());
}

// Decides which contacts a negative padding allows, once per pair of bodies, for one placement.
class AllowedContacts {
 public:
  explicit AllowedContacts(const Stage& stage) : stage_(stage) {}

  // For two elements that are in contact.
  bool allows(const Candidate& c) {
    const double padding = stage_.padding(c);
    return padding < 0 && is_shallow(c, -padding);
  }

 private:
  struct Decision {
    BodyPair bodies;
    bool allowed;
  };

  [[gnu::noinline]] bool is_shallow(const Candidate& c, double allowed_depth) {
    for (const Decision& decision : decisions_)
      if (decision.bodies == stage_.bodies(c)) return decision.allowed;
    PlacedPair pair;
    place_bodies(stage_, c, pair);
    decisions_.push_back({stage_.bodies(c), !is_deeper(pair, allowed_depth + kContact)});
    return decisions_.back().allowed;
  }

  const Stage& stage_;
  std::vector<Decision> decisions_;
};

}  // namespace vrc::VRC_ISA
