// Motion checks by conservative advancement (Mirtich, 1996; Schwarzer, Saha and Latombe, "Exact
// collision checking of robot paths", 2004): two bodies a distance d apart, whose points move at
// most v relative to each other, cannot touch for d / v. One can only get inside the other by
// touching first, so only the start needs the test for containment.
#pragma once

#include "contacts.hpp"

namespace vrc::VRC_ISA {

// Half of the true distance is much cheaper to prove than all of it.
constexpr double kProvedShare = 0.5;
// The farthest (metres) that a point may move in one straight motion. With the margin, it bounds
// the number of steps.
constexpr double kLongestTravel = 1e4;

// The first fraction below `end` at which the shapes are within reach + margin, with no contact
// before it. No step is shorter than a third of it. pose_at(t) gives b from a.
template <class PoseAt>
inline std::optional<double> advance(const Shape& a, const Shape& b, PoseAt pose_at, double speed,
                                     double reach, double margin, double end) {
  for (double t = 0; t <= end;) {
    const double needed = reach + max(speed * (end - t), margin);
    const Transform b_from_a = pose_at(t);
    // With padding, a share of the distance may fall short of the reach.
    const double keep = reach < 0.1 * margin ? kProvedShare : 1;
    const auto near = nearest_within(a, b, b_from_a, needed / keep, keep);
    if (!near) break;
    if (near->distance <= reach - kTouch + margin) return t;
    t += (near->distance * keep - reach) / speed;
  }
  return {};
}

// One straight line in joint space, from where the stage stands.
class JointMotion {
 public:
  explicit JointMotion(Stage& stage)
      : stage_(stage),
        model_(stage.model),
        chain_(*model_.chain),
        q_(chain_.variable_count),
        travel_(model_.active_count) {}

  std::optional<Impact> check(const double* from, const double* to, double margin,
                              Deadline deadline) {
    from_ = from, to_ = to;
    double farthest = 0;
    for (uint32_t e = 0; e < model_.active_count; ++e)
      farthest = max(farthest, travel_[e] = travel(e, -1));
    if (farthest > kLongestTravel)
      throw InputError("a link may move over 10 km in one motion; check the joint values' units");
    std::vector<Candidate>& candidates =
        stage_.candidates([&](uint32_t e) { return travel_of(e) + farthest + margin; });
    std::sort(candidates.begin(), candidates.end());

    std::optional<Impact> first;
    for (const Candidate& c : candidates) {
      const double end = first ? first->fraction : 1, reach = stage_.reach(c);
      const double closing = travel_of(c.a) + travel_of(c.b);
      if (c.gap > reach + closing * end) continue;
      const Element &a = stage_.element(c.a), &b = stage_.element(c.b);
      const int shared = a.on_robot && b.on_robot ? chain_.common_ancestor(a.frame, b.frame) : -1;
      const double speed = shared < 0 ? closing : travel(c.a, shared) + travel(c.b, shared);
      if (speed == 0 || c.gap > reach + speed * end) continue;
      const auto pose_at = [&](double t) {
        if (t == 0) return stage_.b_from_a(c);
        if (std::chrono::steady_clock::now() > deadline) throw_timeout();
        for (size_t i = 0; i < q_.size(); ++i) q_[i] = from[i] + (to[i] - from[i]) * t;
        return pose(c.b, shared).undo(pose(c.a, shared));
      };
      const auto t = advance(*a.shape, *b.shape, pose_at, speed, reach, margin, end);
      if (t && (!first || *t < end)) first = Impact{stage_.bodies(c), 0, *t};
    }
    return first;
  }

  [[noreturn]] static void throw_timeout() {
    throw InputError("the motion check ran out of time; check a shorter path or allow more");
  }

 private:
  double travel_of(uint32_t e) const { return is_obstacle(e) ? 0 : travel_[e]; }

  double travel(uint32_t e, int ancestor) const {
    const Element& element = stage_.element(e);
    if (!element.on_robot) return 0;
    return chain_.travel(element.frame_from_shape.origin, element.shape->radius, element.frame,
                         ancestor, from_, to_);
  }

  Transform pose(uint32_t e, int ancestor) const {
    const Element& element = stage_.element(e);
    if (!element.on_robot) return stage_.world.base.undo(stage_.pose(e));
    return chain_.pose_in(ancestor, element.frame, q_.data()) * element.frame_from_shape;
  }

  Stage& stage_;
  const Model& model_;
  const Chain& chain_;
  const double *from_ = nullptr, *to_ = nullptr;
  std::vector<double> q_, travel_;
};

inline std::optional<Impact> first_impact(const World& world, const double* path, size_t count,
                                          double margin, Deadline deadline) {
  Stage stage(world, path);
  for (const Candidate& c : stage.candidates())
    if (contact_within(stage.shape(c.a), stage.shape(c.b), stage.b_from_a(c), stage.reach(c)))
      return Impact{stage.bodies(c), 0, 0};
  const size_t width = stage.model.chain->variable_count;
  JointMotion motion(stage);
  for (size_t segment = 0; segment + 1 < count; ++segment, path += width) {
    if (std::chrono::steady_clock::now() > deadline) JointMotion::throw_timeout();
    if (segment) stage.place(path);
    if (auto impact = motion.check(path, path + width, margin, deadline))
      return impact->segment = segment, impact;
  }
  return {};
}

// A shape whose origin moves in a straight line while it turns, the short way, about one axis.
struct Glide {
  Transform start;
  Vec3 shift, axis{0, 0, 1};
  double angle, speed;

  Glide(const Shape& shape, const Transform& from, const Transform& to)
      : start(from), shift(to.origin - from.origin) {
    const Rotation r = from.undo(to).rotation;
    const Vec3 sine = Vec3{r.y.z - r.z.y, r.z.x - r.x.z, r.x.y - r.y.x} * 0.5;
    const double cosine = (r.x.x + r.y.y + r.z.z - 1) / 2;
    angle = std::atan2(norm(sine), cosine);
    if (norm(sine) > 1e-7 || (cosine > 0 && angle > 0)) {
      axis = unit(sine);
    } else if (cosine < 0) {  // half a turn: every column of r + I lies along the axis
      axis = r.x + Vec3{1, 0, 0};
      for (const Vec3& column : {r.y + Vec3{0, 1, 0}, r.z + Vec3{0, 0, 1}})
        if (norm(column) > norm(axis)) axis = column;
      axis = unit(axis);
    }
    speed = norm(shift) + angle * shape.radius;
  }

  Transform at(double t) const {
    return {start.rotation * Rotation::about(axis, angle * t), start.origin + shift * t};
  }
};

// An element's glide between two worlds. It stands still unless its body has a pose in both.
inline Glide glide_of(const Element& element, const World& before, const World& after) {
  const uint32_t slot = element.body;
  const bool in_both = before.holds(slot) && before.body(slot).serial == after.body(slot).serial &&
                       before.slots[slot].placed && after.slots[slot].placed;
  return {*element.shape, (in_both ? before : after).pose_of(element), after.pose_of(element)};
}

// Two links glide relative to each other, so that the robot's motion as a whole does not matter.
inline std::vector<Impact> sweep(const World& before, const World& after, double margin) {
  constexpr double kStill = 1e-9;
  Stage stage(after, nullptr);
  const auto glide = [&](uint32_t e) { return glide_of(stage.element(e), before, after); };
  double fastest = 0;
  after.slots.each_not_shared_with(before.slots, [&](size_t slot) {
    if (!after.slots[slot].placed) return;
    for (const Element& element : after.body(uint32_t(slot)).elements)
      fastest = max(fastest, glide_of(element, before, after).speed);
  });
  std::vector<Impact> impacts;
  for (const Candidate& c :
       stage.candidates([&](uint32_t e) { return glide(e).speed + fastest; })) {
    const Glide a = glide(c.a), b = glide(c.b);
    if (c.gap > stage.reach(c) + a.speed + b.speed) continue;
    const Glide relative(stage.shape(c.a), b.start.undo(a.start), stage.b_from_a(c));
    const bool links = stage.element(c.a).on_robot && stage.element(c.b).on_robot;
    const double speed = links ? relative.speed : a.speed + b.speed;
    if (speed < kStill) continue;
    const auto pose_at = [&](double t) { return links ? relative.at(t) : b.at(t).undo(a.at(t)); };
    // A jump over kilometres is followed more coarsely, to bound the steps.
    const double coarse = max(margin, speed * 1e-5);
    if (const auto t =
            advance(stage.shape(c.a), stage.shape(c.b), pose_at, speed, stage.reach(c), coarse, 1))
      impacts.push_back({stage.bodies(c), 0, *t});
  }
  return impacts;
}

}  // namespace vrc::VRC_ISA
