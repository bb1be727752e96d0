// What touches on the way from one world's poses to another's, where no joint values are known.
#pragma once

#include "advancement.hpp"
#include "floor_proof.hpp"

namespace vrc::VRC_ISA {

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

// A jump over kilometres is followed more coarsely, to bound the steps.
inline double sweep_margin(double margin, double speed) { return max(margin, speed * 1e-5); }

// For a pair with allowed contact, the first fraction at which its bodies are too deep.
inline std::optional<double> sweep_bodies(const Stage& stage, const Candidate& c,
                                          const World& before, double margin) {
  const Glide reference = glide_of(stage.element(c.b), before, stage.world);
  const bool links = stage.element(c.a).on_robot && stage.element(c.b).on_robot;
  const Transform frame_before = links ? reference.start : Transform{{}, reference.start.origin};
  const Transform frame_after = links ? stage.pose(c.b) : frame_before;
  std::vector<Glide> glides;
  const auto add_glides = [&](uint32_t member) {
    Rates rates;
    for_each_element_with(stage, member, [&](uint32_t e) {
      const Transform start = glide_of(stage.element(e), before, stage.world).start;
      const Glide& glide = glides.emplace_back(stage.shape(e), frame_before.undo(start),
                                               frame_after.undo(stage.pose(e)));
      rates.speed = max(rates.speed, glide.speed);
      rates.acceleration =
          max(rates.acceleration, glide.angle * glide.angle * stage.shape(e).radius);
    });
    return rates;
  };
  const Rates first = add_glides(c.a);
  const Rates rates = first + add_glides(c.b);
  if (rates.speed < kStill) return {};
  PlacedPair pair;
  const auto place = [&](double t) {
    size_t next = 0;
    place_bodies(stage, c, pair, [&](uint32_t) { return glides[next++].at(t); });
  };
  margin = sweep_margin(margin, rates.speed);
  Allowance allowance = Allowance::usual(signed_reach(stage, c), margin);
  return FloorProof(pair, place, rates, allowance.floor, margin).run(allowance, 1);
}

// Two links glide relative to each other, so that the robot's motion as a whole does not matter.
inline std::vector<Impact> sweep(const World& before, const World& after, double margin) {
  Stage stage(after, nullptr);
  const auto glide = [&](uint32_t e) { return glide_of(stage.element(e), before, after); };
  double fastest = 0;
  after.slots.for_each_not_shared_with(before.slots, [&](size_t slot) {
    if (!after.slots[slot].placed) return;
    for (const Element& element : after.body(uint32_t(slot)).elements)
      fastest = max(fastest, glide_of(element, before, after).speed);
  });
  std::vector<Impact> impacts;
  std::vector<BodyPair> followed;  // as whole bodies
  for (const Candidate& c :
       stage.candidates([&](uint32_t e) { return glide(e).speed + fastest; })) {
    const Glide a = glide(c.a), b = glide(c.b);
    if (c.gap > stage.reach(c) + a.speed + b.speed) continue;
    if (stage.padding(c) < 0) {
      if (std::find(followed.begin(), followed.end(), stage.bodies(c)) != followed.end()) continue;
      followed.push_back(stage.bodies(c));
      if (const auto t = sweep_bodies(stage, c, before, margin))
        impacts.push_back({stage.bodies(c), 0, *t});
      continue;
    }
    const Glide relative(stage.shape(c.a), b.start.undo(a.start), stage.b_from_a(c));
    const bool links = stage.element(c.a).on_robot && stage.element(c.b).on_robot;
    const double speed = links ? relative.speed : a.speed + b.speed;
    if (speed < kStill) continue;
    const auto pose_at = [&](double t) { return links ? relative.at(t) : b.at(t).undo(a.at(t)); };
    const double coarse = sweep_margin(margin, speed);
    if (const auto t = advance(stage.shape(c.a), stage.shape(c.b), pose_at, speed, stage.reach(c),
                               coarse, 0, 1))
      impacts.push_back({stage.bodies(c), 0, *t});
  }
  return impacts;
}

}  // namespace vrc::VRC_ISA
