// Puts the robot in a configuration and finds the pairs of elements whose world boxes are near.
#pragma once

#include "simd.hpp"

namespace vrc::VRC_ISA {

struct Candidate {
  uint32_t a, b;  // element ids; a's body precedes b's, and either may be an obstacle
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
    const Placement& given = *world.placed;
    placement_ = q ? &buffers_.placement : &given;
    if (!q) return;
    std::vector<Transform>& frames = buffers_.frames;
    frames.resize(model.chain->joints.size() + 1);
    frames[0] = world.base;
    model.chain->poses(world.base, q, frames.data() + 1);
    Placement& placement = buffers_.placement;
    placement.poses.resize(model.active_count);
    placement.bounds.resize(model.block_count);
    for (size_t e = 0; e < model.active_count; ++e) {
      const Element& element = model.active[e];
      Bounds& bounds = placement.bounds[e / kWidth];
      if (element.on_robot) {
        const Transform pose = frames[element.frame + 1] * element.frame_from_shape;
        placement.poses[e] = pose;
        bounds.set(e % kWidth, world.box_of(element, pose));
      } else {
        placement.poses[e] = given.poses[e];
        bounds.set(e % kWidth, given.bounds[e / kWidth][e % kWidth]);
      }
    }
  }

  const Element& element(uint32_t e) const { return world.element(e); }
  const Shape& shape(uint32_t e) const { return *element(e).shape; }
  // World from shape.
  Transform pose(uint32_t e) const {
    return is_obstacle(e) ? world.pose_of(element(e)) : placement_->poses[e];
  }
  Transform b_from_a(const Candidate& c) const { return pose(c.b).undo(pose(c.a)); }
  BodyPair bodies(const Candidate& c) const { return {element(c.a).body, element(c.b).body}; }

  // The pair's padding; a negative one is an allowed depth.
  double padding(const Candidate& c) const { return world.padding(c.a, c.b); }
  // Whether that padding comes from a pad rule.
  bool has_own_padding(const Candidate& c) const {
    return world.pad_rule(element(c.a), element(c.b));
  }
  // The distance at and below which the pair is in contact.
  double reach(const Candidate& c) const { return max(padding(c), 0.0) + kTouch; }

  // The checked pairs whose boxes come within their reach plus margin_of(e), in no order. `e` is
  // the pair's first element, or either if both are obstacles.
  template <class Margin>
  [[gnu::flatten]] std::vector<Candidate>& candidates(Margin margin_of) {
    buffers_.candidates.clear();
    for (uint32_t a = 0; a < model.active_count; ++a) add_pairs_of_active(a, margin_of(a));
    for (const uint32_t rule : model.rules->includes) add_included(rule, margin_of);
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

  // One box, tested against eight at a time.
  struct Probe {
    Vec8 low, high;

    template <class Visit>
    void each(const Bounds& bounds, unsigned lanes, float margin, Visit visit) const {
      const Vec8 above = load(bounds.low) - high, below = low - load(bounds.high);
      const Float8 gap = max(max(above.x, above.y, above.z), max(below.x, below.y, below.z));
      Lanes gaps;
      gap.store(gaps);
      for (lanes &= within(gap, margin); lanes;) {
        const int lane = pop_lane(lanes);
        visit(lane, gaps.lane[lane]);
      }
    }

    // Calls visit(id, gap) for each box of the tree within the margin.
    template <class Visit>
    void each(const BoxTree& tree, float margin, Visit visit) const {
      const BoxNode* stack[kWidth * BoxTree::kMostLevels];
      size_t size = 0;
      if (tree.root()) stack[size++] = tree.root();
      while (size) {
        const BoxNode& node = *stack[--size];
        each(node.bounds, node.lanes, margin, [&](int lane, float gap) {
          if (node.child[lane]) {
            stack[size++] = node.child[lane].get();
          } else {
            visit(node.id[lane], gap);
          }
        });
      }
    }
  };

  static Buffers& thread_buffers() {
    static thread_local Buffers buffers;
    return buffers;
  }

  // Finite, so that the empty box of a body without a pose is never within it.
  static float box_margin(double distance) {
    return float(min((distance + kTouch) * (1 + kFloatSlack), 1e30));
  }

  void add_pairs_of_active(uint32_t a, double margin) {
    const std::vector<Bounds>& bounds = placement_->bounds;
    const Probe probe{broadcast(bounds[a / kWidth].low, a % kWidth),
                      broadcast(bounds[a / kWidth].high, a % kWidth)};
    const float to_robot = box_margin(max(model.self_padding, model.rule_paddings[a]) + margin);
    const uint8_t* partners = &model.partner_lanes[a * model.block_count];
    for (uint32_t block = a / kWidth; block < model.block_count; ++block)
      if (partners[block])
        probe.each(bounds[block], partners[block], to_robot, [&](int lane, float gap) {
          buffers_.candidates.push_back({a, block * kWidth + uint32_t(lane), gap});
        });

    const Rules& rules = *model.rules;
    const auto is_checked = [&](uint32_t b) {
      const Body &first = world.body(model.active[a].body), &second = world.body(obstacle_slot(b));
      return rules.ruling(first, second, Ruling::kChecked) == Ruling::kChecked;
    };
    const float to_obstacle = box_margin(max(model.padding, model.rule_paddings[a]) + margin);
    probe.each(world.tree, to_obstacle, [&](uint32_t b, float gap) {
      if (rules.list.empty() || is_checked(b)) buffers_.candidates.push_back({a, b, gap});
    });
  }

  // The pairs of two obstacles that one rule includes, looked for from its side with fewer.
  template <class Margin>
  [[gnu::noinline]] void add_included(uint32_t rule, Margin margin_of) {
    const RuleSides& sides = world.included[rule];
    const int side = sides[1]->size() < sides[0]->size();
    for (const uint32_t slot : *sides[side]) {
      if (!world.slots[slot].placed) continue;
      const Body& from = world.body(slot);
      const double padding = max(model.padding, model.rules->most_padding(from));
      for (const Element& element : from.elements) {
        const uint32_t own = obstacle_id(element);
        const Box box = world.box_of(element, world.pose_of(element));
        const Probe probe{broadcast(box.low), broadcast(box.high)};
        probe.each(world.tree, box_margin(padding + margin_of(own)), [&](uint32_t id, float gap) {
          const Body& to = world.body(obstacle_slot(id));
          if (!world.includes(rule, side, from, to)) return;
          const bool in_order = from.precedes(to);
          buffers_.candidates.push_back({in_order ? own : id, in_order ? id : own, gap});
        });
      }
    }
  }

  Buffers& buffers_;
  const Placement* placement_ = nullptr;
};

}  // namespace vrc::VRC_ISA
