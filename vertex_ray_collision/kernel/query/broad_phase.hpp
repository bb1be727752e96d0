// Puts the robot in a configuration and finds the pairs of elements whose world boxes are near.
#pragma once

#include "simd.hpp"

namespace vrc::VRC_ISA {

struct Candidate {
  uint32_t a, b;  // elements; a comes first in the model
  float gap;      // between their padded boxes, along the axis where it is widest

  bool operator<(const Candidate& other) const { return gap < other.gap; }
};

// A world in one configuration. It borrows its thread's buffers, so one exists per thread at a
// time.
class Stage {
 public:
  explicit Stage(const World& of) : world(of), model(*of.model), buffers_(thread_buffers()) {}
  Stage(const World& of, const double* q) : Stage(of) { place(q); }

  [[gnu::flatten]] void place(const double* q) {
    placement_ = q ? &buffers_.placement : &world.placed;
    if (!q) return;
    std::vector<Transform>& frames = buffers_.frames;
    frames.resize(model.chain->joints.size() + 1);
    frames[0] = world.base;
    model.chain->poses(world.base, q, frames.data() + 1);
    Placement& placement = buffers_.placement;
    placement.poses.resize(model.active_count), placement.bounds.resize(model.block_count);
    for (size_t e = 0; e < model.active_count; ++e) {
      const Element& element = model.elements[e];
      const Transform pose = element.on_robot ? frames[element.frame + 1] * element.frame_from_shape
                                              : world.placed.poses[e];
      placement.poses[e] = pose;
      placement.bounds[e / kWidth].set(e % kWidth, world.box_of(element, pose));
    }
  }

  const Transform& pose(uint32_t e) const {
    return (e < model.active_count ? placement_ : &world.placed)->poses[e];
  }
  const Shape& shape(uint32_t e) const { return *model.elements[e].shape; }
  Transform b_from_a(const Candidate& c) const { return pose(c.b).undo(pose(c.a)); }
  BodyPair bodies(const Candidate& c) const {
    return {model.elements[c.a].body, model.elements[c.b].body};
  }
  double reach(const Candidate& c) const {
    return model.reach(model.elements[c.a], model.elements[c.b]);
  }

  // The checked pairs whose boxes come within their reach plus margin_of(a), in no order.
  template <class Margin>
  [[gnu::flatten]] std::vector<Candidate>& candidates(Margin margin_of) {
    buffers_.candidates.clear();
    const std::vector<Bounds>& bounds = placement_->bounds;
    for (uint32_t a = 0; a < model.active_count; ++a) {
      if (!world.known[model.elements[a].body]) continue;
      const Probe probe{a, broadcast(bounds[a / kWidth].low, a % kWidth),
                        broadcast(bounds[a / kWidth].high, a % kWidth),
                        float((model.padding + kTouch + margin_of(a)) * (1 + kFloatSlack))};
      const uint8_t* partners = &model.partner_lanes[a * model.block_count];
      for (uint32_t block = a / kWidth; block < model.block_count; ++block)
        if (partners[block])
          probe.each(bounds[block], partners[block], [&](int lane, float gap) {
            buffers_.candidates.push_back({a, block * kWidth + uint32_t(lane), gap});
          });
      descend(probe, world.tree[0]);
    }
    return buffers_.candidates;
  }

  std::vector<Candidate>& candidates() {
    return candidates([](uint32_t) { return 0.0; });
  }

  const World& world;
  const Model& model;

 private:
  struct Buffers {
    std::vector<Transform> frames;
    Placement placement;
    std::vector<Candidate> candidates;
  };

  struct Probe {
    uint32_t element;
    Vec8 low, high;
    float margin;

    template <class Visit>
    void each(const Bounds& bounds, unsigned lanes, Visit visit) const {
      const Vec8 above = load(bounds.low) - high, below = low - load(bounds.high);
      const Float8 gap = max(max(above.x, above.y, above.z), max(below.x, below.y, below.z));
      Lanes gaps;
      gap.store(gaps);
      for (lanes &= within(gap, margin); lanes;) {
        const int lane = pop_lane(lanes);
        visit(lane, gaps.lane[lane]);
      }
    }
  };

  static Buffers& thread_buffers() {
    static thread_local Buffers buffers;
    return buffers;
  }

  void descend(const Probe& probe, const BoundsNode& node) {
    probe.each(node.bounds, 0xff, [&](int lane, float gap) {
      const Child child = node.child[lane];
      if (!child.is_leaf)
        descend(probe, world.tree[child.index]);
      else if (model.is_checked(model.elements[probe.element], model.elements[child.index]))
        buffers_.candidates.push_back({probe.element, child.index, gap});
    });
  }

  Buffers& buffers_;
  const Placement* placement_ = nullptr;
};

}  // namespace vrc::VRC_ISA
