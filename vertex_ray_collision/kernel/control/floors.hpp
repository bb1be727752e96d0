// How near each pair may get. Steering keeps it at its level, and the proof above its floor.
#pragma once

#include <set>

#include "near_pairs.hpp"

namespace vrc::control {

// Holds pairs at their padding plus the margin and the doubt, or where they were found. The robot's
// own motion never lowers a floor, so no pair creeps closer in many small steps. All are signed
// distances in metres.
class FloorPolicy {
 public:
  // The gaps of the `tight` pairs are small by design.
  FloorPolicy(double margin, const Vector& is_movable, const Vector& levers,
              const std::set<NamePair>& tight)
      : margin_(margin), is_movable_(is_movable), levers_(levers), tight_(tight) {}

  // Of all the pairs that were seen in this step. The second is lower for one that was found too
  // near.
  ByPair usual, anchored;

  size_t size() const { return levers_.size(); }

  void forget() {
    anchors_.clear();
    usual.clear();
    anchored.clear();
  }

  // Begins a step with the pairs where the robot has been sent, and returns what `add` does.
  Vector begin(const NearPairs& near, const Vector& doubt) {
    std::map<NamePair, Anchor> anchors;
    for (const NearPair& it : near) anchors[it.pair] = anchor_of(it);
    forget();
    anchors_ = std::move(anchors);
    return add(near, doubt, true);
  }

  // Keeps the floors of pairs that are new in this step, and returns each row's level. The joints
  // may be `doubt` off.
  Vector add(const NearPairs& near, const Vector& doubt, bool is_here = false) {
    ByPair levels;
    for (auto row = near.rbegin(); row != near.rend(); ++row) {
      const Levels own = levels_of(*row, doubt, is_here);
      usual.try_emplace(row->pair, own.usual);
      anchored.try_emplace(row->pair, own.anchored);
      double& level = levels.try_emplace(row->pair, own.level).first->second;
      level = max(level, own.level);  // or a flat face would tilt
    }
    return each(near.size(), [&](size_t row) { return levels.at(near[row].pair); });
  }

  // Whether a pair only must not touch.
  bool is_narrow(const NearPair& it) const {
    return dot(levers_of(it), is_movable_) < kUnshrinkable || tight_.count(it.pair);
  }

 private:
  static constexpr double kOwnMargin = 2e-4;  // above a pair's own pad rule, as room for the proof
  static constexpr double kTightMargin = 1e-3;   // of a narrow pair
  static constexpr double kUnshrinkable = 0.02;  // metres per radian, over all joints
  static constexpr double kRoom = 5e-5;          // between a pair that is too near and its floor

  struct Anchor {
    double farthest;  // that a pair has been since it came near
    double floor;
  };

  struct Levels {
    double level, usual, anchored;
  };

  // Any joint may bear on a pair that has no gradient.
  Vector levers_of(const NearPair& it) const {
    return any(it.normal) ? Vector(abs(it.gradient)) : levers_;
  }

  // Leaves a little room, but not so much that a pair could begin to collide or to touch.
  static double floor_below(const NearPair& it) {
    double floor = it.distance - kRoom;
    for (const double mark : {0.0, it.padding})
      if (it.distance > mark + 4 * kTouch) floor = max(floor, (it.distance + mark) / 2);
    return floor;
  }

  Anchor anchor_of(const NearPair& it) const {
    const auto known = anchors_.find(it.pair);
    auto [farthest, floor] =
        known == anchors_.end() ? Anchor{it.distance, kInfinity} : known->second;
    if (it.distance <= floor + kTouch)  // the start, the scene or a push has put it there
      floor = floor_below(it);
    else if (it.distance > 2 * kRoom)  // in contact, the proof needs fewer depths with more room
      floor = max(floor, it.distance - kRoom);
    return {max(farthest, it.distance), min(floor, it.padding + margin_ / 2)};
  }

  Levels levels_of(const NearPair& it, const Vector& doubt, bool is_here) const {
    const double margin = is_narrow(it) ? min(margin_, kTightMargin) : margin_;
    double error = it.has_own_padding ? 0 : dot(levers_of(it), doubt);
    double level = it.has_own_padding ? it.padding + kOwnMargin : it.padding + margin + error;
    const double floor = it.has_own_padding ? it.padding : it.padding + margin / 2;
    double lowered = floor;
    if (const auto anchor = anchors_.find(it.pair); anchor != anchors_.end()) {
      level = min(level, anchor->second.farthest);
      lowered = min(floor, anchor->second.floor);
    }
    // Doubt that has grown must not leave the pair without room to move.
    if (is_here) error = min(error, max(it.distance - floor - margin / 4, 0.0));
    return {level, floor + error, lowered + error};
  }

  double margin_;
  Vector is_movable_, levers_;
  std::set<NamePair> tight_;
  std::map<NamePair, Anchor> anchors_;
};

}  // namespace vrc::control
