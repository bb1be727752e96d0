// Signed distances of all near pairs, with their gradients.
#pragma once

#include "bodies.hpp"
#include "bucket_sort.hpp"
#include "depth/headroom.hpp"
#include "primitive_gaps.hpp"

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
  static constexpr size_t kBatchesPerCheck = 64;  // reading the clock costs a tenth of a batch

  void search(double radius) {
    rows_.clear();
    std::vector<Candidate>& candidates = stage_.candidates([radius](uint32_t) { return radius; });
    const auto is_unwanted = [&](const Candidate& c) {
      return is_obstacle(c.b) ? !options_.obstacle_pairs : !options_.self_pairs;
    };
    candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_unwanted),
                     candidates.end());
    keep_one_per_body_pair(stage_, candidates);
    rows_.reserve(std::min(candidates.size(), options_.count));
    if (candidates.size() > options_.count) {
      std::sort(candidates.begin(), candidates.end());
      for (const Candidate& c : candidates) add(c, radius);
    } else {
      add_all(candidates, radius);
    }
    if (!is_full()) sort_rows();
  }

  // Pairs of primitives that wait to be measured together.
  struct Batch {
    const Candidate* pairs[kPairsAtOnce];
    int count = 0;
  };

  // A batch takes as long as its slowest pair, so boxes, prisms and round shapes are kept apart.
  static int kind_of(const Lathe<double>& lathe) {
    return (lathe.outline.count > 1) + (lathe.profile.count > 1);
  }

  // For when no pair can push another out of the rows.
  void add_all(const std::vector<Candidate>& candidates, double radius) {
    constexpr int kKinds = 3;
    Batch batches[kKinds * kKinds];
    for (const Candidate& c : candidates) {
      const Shape &a = stage_.shape(c.a), &b = stage_.shape(c.b);
      if (!is_primitive(a) || !is_primitive(b) || !are_whole_bodies(stage_, c)) {
        add(c, radius);
        continue;
      }
      Batch& batch = batches[kKinds * kind_of(*a.lathe) + kind_of(*b.lathe)];
      batch.pairs[batch.count++] = &c;
      if (batch.count == kPairsAtOnce) flush(batch, radius);
    }
    for (Batch& batch : batches)
      if (batch.count) flush(batch, radius);
  }

  void flush(Batch& batch, double radius) {
    if (batches_++ % kBatchesPerCheck == 0) pair_.watchdog->check();
    Vec3 origins[kPairsAtOnce];
    const auto place = [&](int lane) {
      const Candidate& c = *batch.pairs[std::min(lane, batch.count - 1)];
      const Transform a = stage_.pose(c.a), b = stage_.pose(c.b);
      origins[lane] = a.origin;
      return PrimitivePair{
          &*stage_.shape(c.a).lathe, &*stage_.shape(c.b).lathe,       a.rotation, b.rotation,
          a.origin - b.origin,       max(bound_of(c, radius), kTouch)};
    };
    const PrimitivePair pairs[] = {place(0), place(1), place(2), place(3)};
    const PrimitiveGaps gaps(pairs);
    for (int lane = 0; lane < batch.count; ++lane) {
      const std::optional<Gap> gap = gaps[size_t(lane)];
      if (!gap)
        add(*batch.pairs[lane], radius);
      else if (gap->distance <= pairs[lane].reach)
        enter({*batch.pairs[lane], moved(apart_by(*gap), origins[lane]), false});
    }
    batch.count = 0;
  }

  [[gnu::noinline]] void add(const Candidate& c, double radius) {
    const double bound = bound_of(c, radius);
    if (c.gap > max(bound, 0) + kTouch) return;
    pair_.watchdog->check();
    const Vec3 origin = place_bodies(stage_, c, pair_);
    const auto surfaces = pair_.gap({}, max(bound, kTouch));
    const std::optional<SignedGap> gap = measure(surfaces, bound);
    if (!gap || gap->distance > bound) return;
    enter({c, moved(*gap, origin), gap->distance <= 0 && !is_touch(surfaces)});
  }

  // The largest distance at which a pair gets a row.
  double bound_of(const Candidate& c, double radius) const {
    const double bound = radius + (options_.beyond_padding ? max(stage_.padding(c), 0) : 0);
    return is_full() ? min(bound, rows_.back().gap.distance) : bound;
  }

  static SignedGap moved(const SignedGap& gap, const Vec3& by) {
    return {gap.distance, gap.normal, gap.on_a + by, gap.on_b + by, gap.moment};
  }

  void sort_rows() {
    bucket_sort(rows_, [](const Row& row) { return row.gap.distance; });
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
    if (is_full()) sort_rows();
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
  size_t batches_ = 0;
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
