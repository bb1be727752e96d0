// Motion checks by conservative advancement (Mirtich, 1996; Schwarzer, Saha and Latombe, "Exact
// collision checking of robot paths", 2004): two bodies a distance d apart, whose points move at
// most v relative to each other, cannot touch for d / v. One can only get inside the other by
// touching first, so only the start needs the test for containment, unless it fits through a crack.
#pragma once

#include "../world/joint_curve.hpp"
#include "contacts.hpp"
#include "depth/floor.hpp"
#include "plane_steps.hpp"

namespace vrc::VRC_ISA {

// Half of the true distance is much cheaper to prove than all of it.
constexpr double kProvedShare = 0.5;
// The farthest (metres) that a point may move in one straight motion. With the margin, it bounds
// the number of steps.
constexpr double kLongestTravel = 1e4;
// A padded pair that has this many steps to go looks for a plane to slide along.
constexpr double kWorthLeaping = 2;

struct NoLeap {
  double operator()(double t, const Witness&) const { return t; }
};

// The first fraction below `end` at which the shapes are within reach + margin, with no contact
// before it. No step is shorter than a third of it. pose_at(t) gives b from a. leap(t, near)
// may give a later fraction than the distance does, up to which the shapes stay out of reach.
template <class PoseAt, class Leap = NoLeap>
inline std::optional<double> advance(const Shape& a, const Shape& b, PoseAt pose_at, double speed,
                                     double reach, double margin, double end, Leap leap = {}) {
  const bool may_slip = may_slip_into(a, b, reach) || may_slip_into(b, a, reach);
  for (double t = 0; t <= end;) {
    const double needed = reach + max(speed * (end - t), margin);
    const Transform b_from_a = pose_at(t);
    // With padding, a share of the distance may fall short of the reach.
    const double keep = reach < 0.1 * margin ? kProvedShare : 1;
    const auto near = nearest_within(a, b, b_from_a, needed / keep, keep);
    if (near && near->distance <= reach - kTouch + margin) return t;
    double next = near ? t + (near->distance * keep - reach) / speed : kInfinity;
    if (keep == 1 && kWorthLeaping * (next - t) < end - t) next = max(next, leap(t, *near));
    if (may_slip && one_holds_the_other(a, b, pose_at(min(next, end)))) return t;
    t = next;
  }
  return {};
}

// The signed distance at and below which a motion counts a pair as colliding.
inline double signed_reach(const Stage& stage, const Candidate& c) {
  return stage.padding(c) + kTouch;
}

// Lines or curves in joint space, each from where the stage stands.
class JointMotion {
 public:
  JointMotion(Stage& stage, double margin, size_t degree, Watchdog& watchdog)
      : stage_(stage),
        chain_(*stage.model.chain),
        margin_(margin),
        watchdog_(watchdog),
        curve_(chain_.variable_count, degree),
        q_(chain_.variable_count),
        travel_(stage.model.active_count) {
    pair_.watchdog = &watchdog;
  }

  // Lets the pairs that collide now, or all but collide, escape on the lines that follow.
  void allow_escape() {
    std::vector<Candidate>& candidates = stage_.candidates([&](uint32_t) { return margin_; });
    keep_one_per_body_pair(stage_, candidates);
    for (const Candidate& c : candidates) {
      const double reach = signed_reach(stage_, c);
      place_bodies(stage_, c, pair_);
      const auto gap = signed_gap(pair_, max(reach + margin_, 0));
      if (!gap || gap->distance > reach + margin_) continue;
      escaping_.push_back({c, Allowance::escaping(gap->distance, reach, margin_)});
    }
  }

  std::optional<Impact> check(const double* control_points) {
    curve_.set(control_points);
    first_.reset();
    double farthest = 0;
    for (uint32_t e = 0; e < travel_.size(); ++e) {
      travel_[e] = travel(e, -1);
      farthest = max(farthest, travel_[e]);
    }
    if (farthest > kLongestTravel)
      throw InputError("a link may move over 10 km in one motion; check the joint values' units");

    std::vector<BodyPair> followed;  // as whole bodies
    for (Escape& escape : escaping_) {
      follow_bodies(escape.pair, escape.allowance);
      followed.push_back(stage_.bodies(escape.pair));
    }
    std::vector<Candidate>& candidates =
        stage_.candidates([&](uint32_t e) { return travel_of(e) + margin_; }, farthest);
    std::sort(candidates.begin(), candidates.end());
    for (const Candidate& c : candidates) {
      if (c.gap > stage_.reach(c) + (travel_of(c.a) + travel_of(c.b)) * end()) continue;
      if (std::find(followed.begin(), followed.end(), stage_.bodies(c)) != followed.end()) continue;
      if (stage_.padding(c) >= 0) {
        follow_elements(c);
        continue;
      }
      Allowance allowance = Allowance::usual(signed_reach(stage_, c), margin_);
      follow_bodies(c, allowance);
      followed.push_back(stage_.bodies(c));
    }
    return first_;
  }

 private:
  struct Escape {
    Candidate pair;
    Allowance allowance;
  };

  // The fraction up to which pairs still matter.
  double end() const { return first_ ? first_->fraction : 1; }

  void report(const Candidate& c, std::optional<double> t) {
    if (t && (!first_ || *t < end())) first_ = Impact{stage_.bodies(c), 0, *t};
  }

  void follow_elements(const Candidate& c) {
    const int shared = shared_frame(c);
    const double reach = stage_.reach(c);
    const double speed =
        shared < 0 ? travel_of(c.a) + travel_of(c.b) : travel(c.a, shared) + travel(c.b, shared);
    if (speed == 0 || c.gap > reach + speed * end()) return;
    const auto pose_at = [&](double t) {
      if (t == 0) return stage_.b_from_a(c);
      go_to(t);
      return pose(c.b, shared).undo(pose(c.a, shared));
    };
    const auto leap = [&](double t, const Witness& near) {
      return slide(c, shared, t, unit(near.on_b - near.on_a));
    };
    const Shape &a = stage_.shape(c.a), &b = stage_.shape(c.b);
    report(c, advance(a, b, pose_at, speed, reach, margin_, end(), leap));
  }

  // The fraction up to which a plane keeps two elements out of reach. Its normal points at the
  // second one, and is given in that one's frame at `t`.
  double slide(const Candidate& c, int shared, double t, const Vec3& normal_in_b) {
    constexpr int kMostSteps = 4;  // after which the normal is likely out of date
    const Shape &a = stage_.shape(c.a), &b = stage_.shape(c.b);
    const double floor = stage_.reach(c) + margin_ + 2 * kFloatSlack * (a.radius + b.radius);
    const double acceleration = (rates(c.a, shared) + rates(c.b, shared)).acceleration;
    go_to(t);
    const Vec3 normal = pose(c.b, shared).rotation * normal_in_b;
    const auto gap_after = [&](double step) {
      go_to(t + step);
      const Vec3 front = Placed{&a, pose(c.a, shared)}.farthest(normal);
      const Vec3 back = Placed{&b, pose(c.b, shared)}.farthest(normal * -1);
      return dot(normal, back - front) - floor;
    };
    for (int i = 0; i < kMostSteps; ++i) {
      const double left = end() - t;
      const double step = step_while_apart(gap_after(0), gap_after, acceleration, left);
      if (step >= left) return kInfinity;
      t += step;
      if (step < left / 100 || t >= end()) break;
    }
    return t;
  }

  void follow_bodies(const Candidate& c, Allowance& allowance) {
    const int shared = shared_frame(c);
    const Rates a = rates(c.a, shared), b = rates(c.b, shared);
    if (a.speed + b.speed == 0) return;
    const auto place = [&](double t) {
      go_to(t);
      place_bodies(stage_, c, pair_, [&](uint32_t e) { return pose(e, shared); });
    };
    FloorProof proof(pair_, place, a + b, signed_reach(stage_, c), margin_);
    report(c, proof.run(allowance, end()));
  }

  void go_to(double t) {
    watchdog_.check();
    curve_.at(t, q_.data());
  }

  // The frame in which a pair is followed: the joints above it move both bodies alike.
  int shared_frame(const Candidate& c) const {
    const Element &a = stage_.element(c.a), &b = stage_.element(c.b);
    return a.on_robot && b.on_robot ? chain_.common_ancestor(a.frame, b.frame) : -1;
  }

  double travel_of(uint32_t e) const { return is_obstacle(e) ? 0 : travel_[e]; }

  double travel(uint32_t e, int ancestor) const { return travel(e, ancestor, curve_.speeds()); }

  double travel(uint32_t e, int ancestor, const JointSpans& spans) const {
    const Element& element = stage_.element(e);
    if (!element.on_robot) return 0;
    return chain_.travel(element.frame_from_shape.origin, element.shape->radius, element.frame,
                         ancestor, spans);
  }

  // Of the body that the element `member` belongs to. Each joint's share of a point's velocity
  // changes only by turning, by the point's own motion about a turning joint, and by the joint's
  // own acceleration.
  Rates rates(uint32_t member, int ancestor) const {
    const Element& element = stage_.element(member);
    if (!element.on_robot) return {0, 0};
    double speed = 0, turn = 0, driven = 0;
    for_elements_with(stage_, member, [&](uint32_t e) {
      speed = max(speed, travel(e, ancestor));
      if (!curve_.is_line()) driven = max(driven, travel(e, ancestor, curve_.accelerations()));
    });
    for (int frame = element.frame; frame != ancestor; frame = chain_.joints[frame].parent) {
      const Joint& joint = chain_.joints[frame];
      if (joint.type == JointType::kRevolute) turn += curve_.speeds().rate(joint);
    }
    return {speed, 2 * turn * speed + driven};
  }

  Transform pose(uint32_t e, int ancestor) const {
    const Element& element = stage_.element(e);
    if (!element.on_robot) return stage_.world.base.undo(stage_.pose(e));
    return chain_.pose_in(ancestor, element.frame, q_.data()) * element.frame_from_shape;
  }

  Stage& stage_;
  const Chain& chain_;
  const double margin_;
  Watchdog& watchdog_;
  JointCurve curve_;
  std::vector<double> q_, travel_;
  std::vector<Escape> escaping_;
  PlacedPair pair_;
  std::optional<Impact> first_;
};

inline std::optional<Impact> first_impact(const World& world, const double* path, size_t count,
                                          const MotionOptions& options, Watchdog& watchdog) {
  Stage stage(world, path);
  JointMotion motion(stage, options.margin, options.degree, watchdog);
  if (options.escape) {
    motion.allow_escape();
  } else {
    AllowedContacts allowed(stage);
    for (const Candidate& c : stage.candidates())
      if (true_contact(stage, c) && !allowed.allows(c)) return Impact{stage.bodies(c), 0, 0};
  }
  const size_t width = stage.model.chain->variable_count;
  for (size_t segment = 0; (segment + 1) * options.degree < count; ++segment) {
    const double* from = path + segment * options.degree * width;
    watchdog.check();
    if (segment) stage.place(from);
    if (const auto impact = motion.check(from))
      return Impact{impact->bodies, segment, impact->fraction};
  }
  return {};
}

}  // namespace vrc::VRC_ISA
