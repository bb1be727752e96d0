// Signed distances of all near pairs, with their gradients.
#pragma once

#include "bodies.hpp"
#include "depth/headroom.hpp"

namespace vrc::VRC_ISA {

class DistanceSearch {
 public:
  DistanceSearch(Stage& stage, const DistanceOptions& options, Watchdog& watchdog)
      : stage_(stage), options_(options) {
    pair_.watchdog = &watchdog;
  }

  struct Row {
    Candidate pair;
    SignedGap gap;     // in the world
    bool is_enclosed;  // one body is inside the other, and their surfaces do not meet

    bool operator<(const Row& other) const { return gap.distance < other.gap.distance; }
  };

  // For the stage as it stands, nearest first.
  const std::vector<Row>& run() {
    const double limit = min(options_.limit, kFarthest);
    // Growing the radius pays only when few pairs are wanted.
    const bool few = options_.count <= 1000 && !options_.beyond_padding;
    for (double radius = few ? min(kFirstRadius, limit) : limit;; radius = min(4 * radius, limit)) {
      search(radius);
      if (is_full() || radius == limit) return rows_;
    }
  }

 private:
  void search(double radius) {
    rows_.clear();
    std::vector<Candidate>& candidates = stage_.candidates([radius](uint32_t) { return radius; });
    const auto is_unwanted = [&](const Candidate& c) {
      return is_obstacle(c.b) ? !options_.obstacle_pairs : !options_.self_pairs;
    };
    candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_unwanted),
                     candidates.end());
    keep_one_per_body_pair(stage_, candidates);
    if (candidates.size() > options_.count) std::sort(candidates.begin(), candidates.end());
    rows_.reserve(std::min(candidates.size(), options_.count));
    for (const Candidate& c : candidates) {
      double bound = radius + (options_.beyond_padding ? max(stage_.padding(c), 0) : 0);
      if (is_full()) bound = min(bound, rows_.back().gap.distance);
      if (c.gap > max(bound, 0) + kTouch) continue;
      pair_.watchdog->check();
      const Vec3 origin = place_bodies(stage_, c, pair_);
      const auto surfaces = pair_.gap({}, max(bound, kTouch));
      std::optional<SignedGap> gap = measure(surfaces, bound);
      if (!gap || gap->distance > bound) continue;
      gap->on_a = gap->on_a + origin;
      gap->on_b = gap->on_b + origin;
      enter({c, *gap, gap->distance <= 0 && !is_touch(surfaces)});
    }
    if (!is_full()) std::sort(rows_.begin(), rows_.end());
  }

  bool is_full() const { return rows_.size() == options_.count; }

  // The rows are kept in order only once there are enough of them.
  void enter(const Row& row) {
    if (is_full()) {
      if (!(row < rows_.back())) return;
      rows_.pop_back();
      rows_.insert(std::upper_bound(rows_.begin(), rows_.end(), row), row);
      return;
    }
    rows_.push_back(row);
    if (is_full()) std::sort(rows_.begin(), rows_.end());
  }

  std::optional<SignedGap> measure(const std::optional<Gap>& surfaces, double bound) const {
    if (!pair_.overlaps({}, surfaces))
      return surfaces ? std::optional(apart_by(*surfaces)) : std::nullopt;
    if (options_.depths) {
      // Once the list is full, a pair only needs to be shown no deeper than the last one.
      const double enough = max(-bound, 0);
      const Basis least = parting_shift(pair_, enough);
      if (norm(least.shift) <= enough) return {};
      return parted_by(pair_, with_headroom(pair_, least));
    }
    const Vec3 shared =
        is_touch(surfaces) ? surfaces->on_a : pair_.buried({}, unit(kProbes[0]))->point;
    return SignedGap{0, {}, shared, shared, {}};
  }

  Stage& stage_;
  const DistanceOptions& options_;
  PlacedPair pair_;
  std::vector<Row> rows_;
};

// Adds how the distance changes with each variable that moves one body of a pair. `sign` is 1 for
// the second body and -1 for the first; `frames` are the chain's in the world.
inline void add_gradient(const Chain& chain, const std::vector<Transform>& frames, int frame,
                         int ancestor, const SignedGap& gap, double sign, double* gradient) {
  for (; frame != ancestor; frame = chain.joints[frame].parent) {
    const Joint& joint = chain.joints[frame];
    if (joint.type == JointType::kFixed) continue;
    const Vec3 torque = cross(gap.on_a - frames[frame].origin, gap.normal) + gap.moment;
    const Vec3& pull = joint.type == JointType::kPrismatic ? gap.normal : torque;
    gradient[joint.variable] += sign * joint.multiplier * dot(frames[frame].rotation.z, pull);
  }
}

inline Distances distances(const World& world, const double* q, const DistanceOptions& options,
                           Watchdog& watchdog) {
  Stage stage(world, q);
  DistanceSearch search(stage, options, watchdog);
  const auto& rows = search.run();
  Distances found;
  found.pairs.reserve(rows.size());
  found.rows.reserve(rows.size());
  for (const auto& [c, gap, is_enclosed] : rows) {
    found.pairs.push_back(stage.bodies(c));
    found.rows.push_back({gap.distance,
                          {gap.on_a, gap.on_b},
                          gap.normal,
                          stage.padding(c),
                          double(!is_obstacle(c.b)),
                          double(stage.has_own_padding(c)),
                          double(is_enclosed)});
  }
  if (!q) return found;

  const Chain& chain = *stage.model.chain;
  std::vector<Transform> frames(chain.joints.size());
  chain.poses(world.base, q, frames.data());
  found.gradients.resize(rows.size() * chain.variable_count);
  double* gradient = found.gradients.data();
  for (const auto& [c, gap, is_enclosed] : rows) {
    const Element &a = stage.element(c.a), &b = stage.element(c.b);
    const int shared = chain.common_ancestor(a.frame, b.frame);
    add_gradient(chain, frames, a.frame, shared, gap, -1, gradient);
    add_gradient(chain, frames, b.frame, shared, gap, 1, gradient);
    gradient += chain.variable_count;
  }
  return found;
}

inline void clearances(const World& world, const double* q, size_t count, double limit,
                       Watchdog& watchdog, double* least) {
  Stage stage(world);
  const DistanceOptions options{limit, 1};
  DistanceSearch search(stage, options, watchdog);
  for (size_t i = 0; i < count; ++i) {
    stage.place(q + i * stage.model.chain->variable_count);
    const auto& rows = search.run();
    least[i] = rows.empty() ? limit : rows[0].gap.distance;
  }
}

}  // namespace vrc::VRC_ISA
