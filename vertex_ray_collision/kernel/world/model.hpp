// The robot's side of a world, apart from where it is: its bodies, their pairs, and the options.
#pragma once

#include "chain.hpp"
#include "rules.hpp"

namespace vrc {

enum class Method { kInward, kOutward, kComplete };

struct RayOptions {
  Method method;
  bool from_origin;  // the centre is the mesh's origin, not the mean of its vertices
  size_t stride;
  double tolerance;
  bool both_ways;
};

// The elements of links and carried objects are "active": few, moved by joints, and tested against
// each other eight at a time. Those of obstacles are found through the world's tree.
struct Model {
  std::shared_ptr<const Chain> chain;
  std::shared_ptr<const Rules> rules;
  RayOptions rays;
  double padding;       // of a pair with an obstacle, or of two parts
  double self_padding;  // of any other pair

  std::vector<uint32_t> robot_slots;  // in order
  std::vector<Ruling> robot_rulings;  // robot bodies × robot bodies, before the rules

  std::vector<Element> active;  // in the order of their bodies
  bool has_parts = false;       // whether they belong to several
  size_t block_count = 0;       // of eight active elements
  // Per active element and block, a bit for each later element that is checked against it.
  std::vector<uint8_t> partner_lanes;
  std::vector<double> rule_paddings;  // per active element, the most that a rule gives it
};

}  // namespace vrc
