// Where the active elements go during one curve. It is cut into up to eight stretches, one to a
// lane, so that one test of two boxes tells in which stretches a pair can be near at all.
#pragma once

#include "../../world/chain_rates.hpp"
#include "../broad_phase.hpp"
#include "swept_gaps.hpp"

namespace vrc::VRC_ISA {

class Tracks {
 public:
  explicit Tracks(Stage& stage) : stage_(stage), count_(stage.model.active.size()) {
    buffers_->q.resize(stage.model.chain->variable_count);
    buffers_->poses.resize((kWidth + 1) * count_);
  }

  // The stage must stand at the curve's start. It is left with boxes around all the chords.
  void set(const JointCurve& curve, int stretches) {
    stretches_ = stretches;
    buffers_->boxes.assign(count_, std::nullopt);
    std::vector<Bounds>& around = buffers_->around;
    around.assign(stage_.model.block_count, {});
    for (int knot = 0; knot <= stretches; ++knot) {
      if (knot) {
        curve.at(fraction(knot), buffers_->q.data());
        stage_.place(buffers_->q.data());
      }
      for (uint32_t e = 0; e < count_; ++e) buffers_->poses[knot * count_ + e] = stage_.pose(e);
      for (size_t block = 0; block < around.size(); ++block)
        enclose(stage_.bounds()[block], around[block]);
    }
    stage_.set_bounds(around);
  }

  // Stretch i runs from knot i to knot i + 1.
  int stretches() const { return stretches_; }
  double fraction(int knot) const { return double(knot) / stretches_; }

  // World from shape.
  Transform pose(uint32_t e, int knot) const {
    return is_obstacle(e) ? stage_.pose(e) : buffers_->poses[knot * count_ + e];
  }

  // Per stretch, a lower bound on the distance between the chords of two elements. The first is
  // active.
  Float8 gaps(uint32_t a, uint32_t b) {
    const Track& own = track(a);
    if (!is_obstacle(b)) {
      const Track& other = track(b);
      return swept_gap(own.boxes, other.boxes) - float(own.rounding + other.rounding);
    }
    const Transform pose = near_base(stage_.pose(b));
    const Box8 box(broadcast(pose.origin), Transform8(pose), broadcast(stage_.shape(b).half));
    return swept_gap(own.boxes, box) - float(own.rounding + rounding_of(b, pose));
  }

 private:
  // The vector that holds these is compiled for any processor, and must be told their alignment.
  struct alignas(Lanes) Track {
    SweptBox8 boxes;
    double rounding;
  };

  struct Buffers {
    std::vector<double> q;
    std::vector<Transform> poses;  // knots × active elements
    std::vector<Bounds> around;
    std::vector<std::optional<Track>> boxes;  // made when first needed
  };

  static void enclose(const Bounds& inner, Bounds& outer) {
    const Vec8 low = load(inner.low), high = load(inner.high);
    const Vec8 least = load(outer.low), most = load(outer.high);
    store({min(low.x, least.x), min(low.y, least.y), min(low.z, least.z)}, outer.low);
    store({max(high.x, most.x), max(high.y, most.y), max(high.z, most.z)}, outer.high);
  }

  // Single precision suffices once the robot's base is the origin.
  Transform near_base(const Transform& pose) const {
    return {pose.rotation, pose.origin - stage_.world.base.origin};
  }

  double rounding_of(uint32_t e, const Transform& pose) const {
    return 2 * kFloatSlack * (stage_.shape(e).radius + sum(abs(pose.origin)));
  }

  const Track& track(uint32_t e) {
    std::optional<Track>& known = buffers_->boxes[e];
    if (known) return *known;
    Boxes from{}, to{};
    double rounding = 0;
    for (int knot = 0; knot <= stretches_; ++knot) {
      const Transform at = near_base(pose(e, knot));
      if (knot < stretches_) from.set(knot, {at, stage_.shape(e).half});
      if (knot > 0) to.set(knot - 1, {at, stage_.shape(e).half});
      rounding = max(rounding, rounding_of(e, at));
    }
    return known.emplace(Track{swept_between(Box8(from), Box8(to)), rounding});
  }

  Stage& stage_;
  const size_t count_;
  ThreadBuffers<Buffers> buffers_;
  int stretches_ = 1;
};

}  // namespace vrc::VRC_ISA
