// Bodies with poses, and the pairs among them. Immutable, so any number of threads may query it.
// It shares most of its storage with the builder that made it, and with that builder's other
// worlds.
#pragma once

#include "box_tree.hpp"
#include "focus.hpp"
#include "model.hpp"
#include "shared_array.hpp"

namespace vrc {

// A world box is kept in single precision, and grown by this much per metre of coordinate.
constexpr double kBoxSlack = 2e-7;

struct Slot {
  std::shared_ptr<const Body> body;  // null when the slot is free
  bool placed = false;               // a body without a pose takes part in no pair
  Transform pose;                    // world from body
};

// Where the active elements are. One that is not placed has an empty box.
struct Placement {
  std::vector<Transform> poses;  // world from shape
  std::vector<Bounds> bounds;
};

// Two elements whose boxes are near. It is declared here, outside any instruction set, because
// std::sort could not otherwise inline its comparison.
struct Candidate {
  uint32_t a, b;  // element ids; a's body precedes b's, and either may be an obstacle
  float gap;      // between their padded boxes, along the axis where it is widest

  bool operator<(const Candidate& other) const { return gap < other.gap; }
};

// The slots of the obstacles that match the two sides of a rule that includes pairs.
using RuleSides = std::array<std::shared_ptr<std::vector<uint32_t>>, 2>;

struct World {
  bool holds(size_t slot) const { return slot < slots.size() && slots[slot].body; }
  const Body& body(uint32_t slot) const { return *slots[slot].body; }

  const Element& element(uint32_t id) const {
    if (!is_obstacle(id)) return model->active[id];
    return body(obstacle_slot(id)).elements[obstacle_index(id)];
  }
  // The ids of a body's elements.
  std::vector<uint32_t> elements_of(uint32_t slot) const {
    std::vector<uint32_t> ids;
    if (body(slot).is_obstacle)
      for (const Element& element : body(slot).elements) ids.push_back(obstacle_id(element));
    for (uint32_t id = 0; id < model->active.size(); ++id)
      if (model->active[id].body == slot) ids.push_back(id);
    return ids;
  }
  // World from shape, by the pose that the element's body was given.
  Transform pose_of(const Element& element) const {
    return slots[element.body].pose * element.body_from_shape;
  }

  // The rule that gives a pair a padding of its own, if any.
  const Rule* pad_rule(const Element& a, const Element& b) const {
    const Rules& rules = *model->rules;
    return rules.any_pads ? rules.padding(body(a.body), body(b.body)) : nullptr;
  }
  // The distance at and below which two elements collide. A negative one is an allowed depth.
  double padding(uint32_t a, uint32_t b) const {
    const Element &first = element(a), &second = element(b);
    if (const Rule* rule = pad_rule(first, second))
      return rule->padding + first.growth + second.growth;
    const bool self = !is_obstacle(a) && !is_obstacle(b) && first.part == second.part;
    if (self) return model->self_padding + first.self_padding + second.self_padding;
    return model->padding + first.padding + second.padding;
  }

  // Whether `a` is reported before `b`.
  bool precedes(const BodyPair& a, const BodyPair& b) const {
    return a.a != b.a ? body(a.a).precedes(body(b.a)) : body(a.b).precedes(body(b.b));
  }

  // Whether rule `index` is what has two obstacles checked, with `from` on the given side (0 or 1).
  // Over all rules, all obstacles on one side of each and all others, each pair is true once.
  bool includes(uint32_t index, int side, const Body& from, const Body& to) const {
    if (&from == &to || model->rules->deciding(from, to) != &model->rules->list[index])
      return false;
    const unsigned own = 1u << side, opposite = 1u << (1 - side);
    const unsigned to_sides = Rules::sides(to, index);
    const bool both_ways = (to_sides & own) && (Rules::sides(from, index) & opposite);
    return (to_sides & opposite) && (!both_ways || from.precedes(to));
  }

  // The world box of an element at `pose`, grown by its padding and by single-precision rounding.
  Box box_of(const Element& element, const Transform& pose) const {
    const Shape& shape = *element.shape;
    Vec3 center = pose.origin, half = pose.rotation.extent(shape.half);
    if (model->rays.method != Method::kComplete) {
      const Box box = classic_box(shape, pose);
      center = box.center();
      half = box.half();
    }
    const double room = element.padding + kBoxSlack * largest(abs(center) + half);
    half = half + Vec3{room, room, room};
    return {center - half, center + half};
  }

  // The bounding box that the classic methods test first: the mesh's own, carried into the world.
  static Box classic_box(const Shape& shape, const Transform& pose) {
    return shape.mesh_bounds.moved(pose * shape.mesh_from_shape.inverse());
  }

  std::shared_ptr<const Model> model;
  Transform base;
  SharedArray<Slot> slots;
  std::shared_ptr<const Placement> placement;
  BoxTree tree;                          // over the elements of the obstacles that are placed
  SharedArray<RuleSides> included;       // per rule
  std::shared_ptr<const Focus> focus{};  // null for all pairs
};

}  // namespace vrc
