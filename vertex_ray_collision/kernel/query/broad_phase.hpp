// Puts the robot in a configuration and finds the pairs of elements whose world boxes are near.
#pragma once

#include "../world/floors.hpp"
#include "box_probe.hpp"
#include "frames.hpp"
#include "thread_buffers.hpp"

namespace vrc::VRC_ISA {

// A search for the nearest pairs starts within the first of these (metres) and never passes the
// second. A growing radius keeps far obstacles out of the candidates.
constexpr double kFirstRadius = 0.125, kFarthest = 1e11;
// A pair that moves less than this (metres) stands still.
constexpr double kStill = 1e-9;

// A world in one configuration.
class Stage {
 public:
  explicit Stage(const World& of) : world(of), model(*of.model) {}
  Stage(const World& of, const double* q, const Floors* floors = nullptr) : Stage(of) {
    floors_ = floors;
    most_added_ = floors ? floors->most_added() : 0;
    place(q);
  }

  void place(const double* q) { put_at<true>(q); }
  // Leaves out the boxes, and so the candidates.
  void pose_elements(const double* q) { put_at<false>(q); }

  // The active elements' world boxes. Once joint values have placed them, others may take their
  // place, such as boxes around a whole motion.
  const std::vector<Bounds>& bounds() const { return placement_->bounds; }
  void set_bounds(const std::vector<Bounds>& bounds) { buffers_->placement.bounds = bounds; }

  const Element& element(uint32_t e) const { return world.element(e); }
  const Shape& shape(uint32_t e) const { return *element(e).shape; }
  // World from shape.
  Transform pose(uint32_t e) const {
    return is_obstacle(e) ? world.pose_of(element(e)) : placement_->poses[e];
  }
  [[gnu::flatten]] Transform b_from_a(const Candidate& c) const {
    return pose(c.b).undo(pose(c.a));
  }
  BodyPair bodies(const Candidate& c) const { return {element(c.a).body, element(c.b).body}; }

  // The pair's padding; a negative one is an allowed depth.
  double padding(const Candidate& c) const {
    return floors_ ? floor_of(c) + floors_->travel_of(bodies(c)) : world.padding(c.a, c.b);
  }
  // Whether that padding comes from a pad rule.
  bool has_own_padding(const Candidate& c) const {
    return world.pad_rule(element(c.a), element(c.b));
  }
  // The distance at and below which the pair is in contact.
  [[gnu::flatten]] double reach(const Candidate& c) const { return max(padding(c), 0.0) + kTouch; }

  // The checked pairs whose boxes come within their reach plus margin_of(e), in no order. `e` is
  // the pair's first element, or either if both are obstacles. A pair without an obstacle also gets
  // `self_margin`.
  template <class Margin>
  [[gnu::flatten]] std::vector<Candidate>& candidates(Margin margin_of, double self_margin = 0) {
    buffers_->candidates.clear();
    const double among_active = max(model.self_padding, model.has_parts ? model.padding : 0.0);
    for (uint32_t first = 0; first < model.active.size(); first += kWidth) {
      const int count = int(std::min<size_t>(kWidth, model.active.size() - first));
      Lanes margins{};
      for (int lane = 0; lane < count; ++lane) {
        const uint32_t a = first + uint32_t(lane);
        const double margin = margin_of(a) + most_added_, by_rule = model.rule_paddings[a];
        add_self_pairs(a, box_margin(max(among_active, by_rule) + margin + self_margin));
        margins.lane[lane] = box_margin(max(model.padding, by_rule) + margin);
      }
      add_obstacle_pairs(first, count, margins);
    }
    for (const uint32_t rule : model.rules->includes) add_included(rule, margin_of);
    if (world.focus) narrow();
    return buffers_->candidates;
  }

  std::vector<Candidate>& candidates() {
    return candidates([](uint32_t) { return 0.0; });
  }

  const World& world;
  const Model& model;

 private:
  struct Buffers {
    std::vector<PackedTransform> frames;
    Placement placement;
    std::vector<Candidate> candidates;
  };

  template <bool kWithBoxes>
  [[gnu::flatten, gnu::noinline]] void put_at(const double* q) {
    const Placement& given = *world.placement;
    placement_ = q ? &buffers_->placement : &given;
    if (!q) return;
    place_frames(*model.chain, world.base, q, buffers_->frames);
    Placement& placement = buffers_->placement;
    const size_t count = model.active.size();
    placement.poses.resize(count);
    placement.bounds.resize(model.block_count);
    for (size_t e = 0; e < count; ++e) {
      const Element& element = model.active[e];
      Bounds& bounds = placement.bounds[e / kWidth];
      if (!element.on_robot) {
        placement.poses[e] = given.poses[e];
        bounds.set(e % kWidth, given.bounds[e / kWidth][e % kWidth]);
        continue;
      }
      const PackedTransform pose =
          buffers_->frames[size_t(element.frame + 1)] * element.frame_from_shape;
      placement.poses[e] = pose.transform();
      if (kWithBoxes) bounds.set(e % kWidth, box_of(element, pose));
    }
  }

  // As World::box_of.
  Box box_of(const Element& element, const PackedTransform& pose) const {
    if (model.rays.method != Method::kComplete) return world.box_of(element, pose.transform());
    const Double4 half = pose.extent(element.shape->half);
    const Double4 grown = half + (pose.origin.abs() + half) * kBoxSlack + element.padding;
    return {(pose.origin - grown).vec3(), (pose.origin + grown).vec3()};
  }

  [[gnu::noinline]] double floor_of(const Candidate& c) const {
    const auto own = floors_->pairs.find(bodies(c));
    if (own != floors_->pairs.end()) return own->second;
    return world.padding(c.a, c.b) + (has_own_padding(c) ? 0 : floors_->extra);
  }

  [[gnu::noinline]] void narrow() {
    std::vector<Candidate>& all = buffers_->candidates;
    const auto is_out = [&](const Candidate& c) { return !world.focus->keeps(bodies(c)); };
    all.erase(std::remove_if(all.begin(), all.end(), is_out), all.end());
  }

  static float box_margin(double distance) {
    return to_bound((distance + kTouch) * (1 + kFloatSlack));
  }

  void add_self_pairs(uint32_t a, float margin) {
    const std::vector<Bounds>& bounds = placement_->bounds;
    const BoxProbe probe(bounds[a / kWidth], a % kWidth);
    const uint8_t* partners = &model.partner_lanes[a * model.block_count];
    for (uint32_t block = a / kWidth; block < model.block_count; ++block)
      if (partners[block])
        probe.for_each_near(bounds[block], partners[block], margin, [&](int lane, float gap) {
          buffers_->candidates.push_back({a, block * kWidth + uint32_t(lane), gap});
        });
  }

  // A block of active elements goes down the tree together, inside one box around them all.
  void add_obstacle_pairs(uint32_t first, int count, const Lanes& margins) {
    if (!world.tree.root()) return;
    const Bounds& block = placement_->bounds[first / kWidth];
    const unsigned in_use = (1u << count) - 1;
    const float widest = *std::max_element(margins.lane, margins.lane + count);
    BoxProbe(block.around(count)).descend(world.tree, widest, [&](const BoxNode& node, int lane) {
      const BoxProbe probe(node.bounds, lane);
      if (node.child[lane]) return (within(probe.gaps(block), margins) & in_use) != 0;
      probe.for_each_near(block, in_use, margins, [&](int own_lane, float gap) {
        const Candidate c{first + uint32_t(own_lane), node.id[lane], gap};
        if (!is_ignored(c)) buffers_->candidates.push_back(c);
      });
      return false;
    });
  }

  bool is_ignored(const Candidate& c) const {
    if (model.rules->list.empty()) return false;
    const Body &a = world.body(model.active[c.a].body), &b = world.body(obstacle_slot(c.b));
    return model.rules->ruling(a, b, Ruling::kChecked) != Ruling::kChecked;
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
        const float margin = box_margin(padding + margin_of(own) + most_added_);
        BoxProbe(box).descend(world.tree, margin, [&](const BoxNode& node, int lane) {
          if (node.child[lane]) return true;
          const uint32_t id = node.id[lane];
          const Body& to = world.body(obstacle_slot(id));
          if (!world.includes(rule, side, from, to)) return false;
          const auto gap = float(box.gap(node.bounds[lane]));
          buffers_->candidates.push_back(from.precedes(to) ? Candidate{own, id, gap}
                                                           : Candidate{id, own, gap});
          return false;
        });
      }
    }
  }

  ThreadBuffers<Buffers> buffers_;
  const Placement* placement_ = nullptr;
  const Floors* floors_ = nullptr;
  double most_added_ = 0;
};

}  // namespace vrc::VRC_ISA
