// What is remembered of each pair from one world to the next, to follow its closest approach.
#pragma once

#include <unordered_map>

#include "body.hpp"

namespace vrc {

// A body's frame is here that of its first element's shape.
struct PairHistory {
  std::weak_ptr<const Body> first, second;
  double least = kInfinity;   // of the signed distances so far
  double floor = -kInfinity;  // the signed distance was at least this at `second_from_first`
  Transform second_from_first{};
  Vec3 normal{};       // in the second body's frame: the way in which it last got away, if known
  uint64_t round = 0;  // the last in which the pair was looked at
};

// Unlike a world, it changes, and is for one thread at a time.
struct Approaches {
  PairHistory& of(const BodyPair& bodies) { return pairs[bodies.a * kMostSlots + bodies.b]; }

  std::unordered_map<uint32_t, PairHistory> pairs;
  uint64_t round = 0;
};

// A pair that is nearer than it has been.
struct Nearer {
  BodyPair bodies;
  double distance, padding;
  bool is_self;
};

}  // namespace vrc
