// One thing that can collide, apart from where it is.
#pragma once

#include <memory>
#include <vector>

#include "../shape/shape.hpp"

namespace vrc {

// One mesh of a body.
struct Element {
  std::shared_ptr<const Shape> shape;
  uint32_t body;   // its slot
  uint32_t index;  // among the body's elements
  Transform body_from_shape;
  bool on_robot = false;  // whether joint values give its pose
  int frame = -1;         // of the chain; -1 for the base, and for any element that is not on_robot
  Transform frame_from_shape;
  uint32_t part = 0;    // which of several joined robots it belongs to
  double padding;       // against obstacles and other parts
  double self_padding;  // against its own part's other bodies; never more than `padding`
  double growth;        // the part of both that adds to a pad rule as well
};

// Which sides of one pair rule a body's name matches.
struct RuleMatch {
  static constexpr unsigned kFirst = 1, kSecond = 2;

  uint32_t rule;
  unsigned sides;
};

struct Body {
  std::vector<Element> elements;
  bool is_obstacle;
  uint64_t serial;                 // counts up as bodies are added; a replacement keeps it
  std::vector<RuleMatch> matches;  // in the order of the rules

  // The order in which bodies are reported: the robot's first, then as they were added.
  bool precedes(const Body& other) const {
    return is_obstacle != other.is_obstacle ? other.is_obstacle : serial < other.serial;
  }
};

// The two bodies of a pair, by slot. The first precedes the second.
struct BodyPair {
  uint32_t a, b;

  bool operator==(const BodyPair& other) const { return a == other.a && b == other.b; }
  bool operator<(const BodyPair& other) const { return a != other.a ? a < other.a : b < other.b; }
};

// An element's id. Those of the robot's bodies count from 0, in the order of Model::active. An
// obstacle's has the top bit set, and holds its index and its body's slot.
constexpr uint32_t kMostSlots = 1u << 16, kMostElements = 1u << 15, kObstacleBit = 1u << 31;

inline uint32_t obstacle_id(const Element& element) {
  return kObstacleBit | element.index * kMostSlots | element.body;
}
inline bool is_obstacle(uint32_t id) { return id & kObstacleBit; }
inline uint32_t obstacle_slot(uint32_t id) { return id % kMostSlots; }
inline uint32_t obstacle_index(uint32_t id) { return id / kMostSlots % kMostElements; }

}  // namespace vrc
