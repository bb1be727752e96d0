// What is checked, apart from where it is: bodies, the pairs among them, and the method.
#pragma once

#include <memory>
#include <vector>

#include "../shape/shape.hpp"
#include "chain.hpp"

namespace vrc {

enum class Method { kInward, kOutward, kComplete };

struct RayOptions {
  Method method;
  bool from_origin;  // the centre is the mesh's origin, not the mean of its vertices
  size_t stride;
  double tolerance;
  bool both_ways;
};

// One mesh of a body. A body's elements are consecutive, and bodies are in order.
struct Element {
  std::shared_ptr<const Shape> shape;
  uint32_t body;
  Transform body_from_shape;
  bool on_robot;
  int frame;  // of the chain, when on_robot; -1 is the base
  Transform frame_from_shape;
  double padding;
};

// Every checked pair has its first body among the leading "active" ones. The others are passive:
// never checked against each other, never moved by joints, and found through a tree.
struct Model {
  Model(std::vector<Element> elements, std::shared_ptr<const Chain> chain,
        std::vector<uint8_t> checked, size_t body_count, RayOptions rays, double padding);

  bool is_checked(const Element& a, const Element& b) const {
    return checked[a.body * body_count + b.body];
  }
  // The distance at and below which two elements collide.
  double reach(const Element& a, const Element& b) const {
    return padding + a.padding + b.padding + kTouch;
  }

  std::vector<Element> elements;
  std::shared_ptr<const Chain> chain;
  std::vector<uint8_t> checked;  // active bodies × all bodies
  size_t body_count;
  RayOptions rays;
  double padding;

  size_t active_count = 0;  // of elements
  size_t block_count = 0;   // of eight active elements
  std::vector<uint8_t>
      partner_lanes;  // active elements × blocks: later elements checked against it
  std::vector<uint32_t> first_element;  // per body, and one past the last
};

}  // namespace vrc
