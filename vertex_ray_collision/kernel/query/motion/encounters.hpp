// When things that move by themselves can first meet a robot that is on its way to rest. Each pair
// is followed by conservative advancement in time.
#pragma once

#include "advancement.hpp"

namespace vrc::VRC_ISA {

class EncounterSearch {
 public:
  // `path` has a row of joint values for each of the options' times.
  EncounterSearch(const World& world, const double* path, const EncounterOptions& options,
                  Watchdog& watchdog)
      : stage_(world, path),
        chain_(*world.model->chain),
        path_(path),
        options_(options),
        times_(options.times),
        watchdog_(watchdog),
        q_(chain_.variable_count),
        unguarded_(rates_of(0, times_.size() - 1, false, true)) {
    for (size_t row = 0; row + 1 < times_.size(); ++row) {
      all_.push_back(rates_of(row, row + 1, true, true));
      guarded_.push_back(rates_of(row, row + 1, true, false));
    }
  }

  std::vector<Encounter> run() {
    double farthest = 0;
    for (const auto& [key, drift] : options_.drifts) {
      const Element& element = stage_.world.body(key.first).elements[key.second];
      const double speed = drift.speed(stage_.world.pose_of(element).origin, element.shape->radius);
      farthest = max(farthest, speed * (drift.age + times_.back()));
    }
    std::vector<double> travels;
    for (uint32_t e = 0; e < stage_.model.active.size(); ++e) travels.push_back(travel(e));
    const double longest = travels.empty() ? 0 : *std::max_element(travels.begin(), travels.end());
    const auto margin_of = [&](uint32_t e) {
      if (is_obstacle(e)) return 0.0;
      return options_.padding + farthest + travels[e] +
             base_speed(e, travels[e]) * (options_.base.age + times_.back());
    };
    std::vector<Encounter> found;
    for (const Candidate& c : stage_.candidates(margin_of, longest))
      if (const auto encounter = follow(c)) found.push_back(*encounter);
    return found;
  }

 private:
  static constexpr double kResolution = 2e-3;  // metres
  static constexpr double kOverrun = 1.4;      // times as long as it moves is a pair followed

  struct FollowedPair {
    uint32_t own, other;  // the first is a link's, or a carried object's
    const Drift* drift;   // of the other, if it has one
    double spread, head_start;
    std::vector<double> speeds;  // per segment, a bound on how fast the room between them shrinks
  };

  // Of some joints from one row to another, while the rest stay as they start.
  ChainRates rates_of(size_t from, size_t to, bool guarded, bool unguarded) const {
    const size_t width = chain_.variable_count;
    std::vector<double> ends;
    for (const size_t row : {from, to})
      for (size_t i = 0; i < width; ++i)
        ends.push_back(
            path_[((options_.is_guarded[i] ? guarded : unguarded) ? row : 0) * width + i]);
    ChainRates rates(chain_);
    rates.set(JointCurve(ends.data(), width, 1));
    return rates;
  }

  double way(const ChainRates& rates, uint32_t e, int observer) const {
    return rates.of(stage_.element(e), observer).speed;
  }

  double way(const ChainRates& rates, const FollowedPair& pair) const {
    const int shared =
        chain_.common_ancestor(stage_.element(pair.own).frame, stage_.element(pair.other).frame);
    return way(rates, pair.own, shared) + way(rates, pair.other, shared);
  }

  double travel(uint32_t e) const {
    double sum = 0;
    for (const ChainRates& rates : all_) sum += way(rates, e, -1);
    return sum;
  }

  double base_speed(uint32_t e, double travel) const {
    return options_.base.speed(stage_.pose(e).origin, stage_.shape(e).radius + travel);
  }

  double duration(size_t segment) const { return times_[segment + 1] - times_[segment]; }

  // Nothing if only guarded joints move the pair.
  std::optional<FollowedPair> pair_of(const Candidate& c) const {
    FollowedPair pair{c.a, c.b, nullptr, 0, 0, {}};
    if (!stage_.element(c.a).on_robot) std::swap(pair.own, pair.other);
    if (!stage_.element(pair.own).on_robot) return {};
    const Element& other = stage_.element(pair.other);
    double speed = 0;
    if (!other.on_robot) {
      speed = base_speed(pair.own, travel(pair.own));
      pair.spread = options_.base.spread;
      const auto known = options_.drifts.find({other.body, other.index});
      if (known != options_.drifts.end()) {
        pair.drift = &known->second;
        speed += pair.drift->speed(stage_.pose(pair.other).origin, other.shape->radius);
        pair.spread += pair.drift->spread;
        pair.head_start = pair.drift->spread * pair.drift->age;
      }
    }
    if (speed == 0 && way(unguarded_, pair) == 0) return {};
    for (size_t i = 0; i < all_.size(); ++i)
      pair.speeds.push_back(speed + way(all_[i], pair) / duration(i));
    return pair;
  }

  // When the guarded joints have slowed the pair to the speed that counts as rest.
  double rest_time(const FollowedPair& pair) const {
    double later_speed = 0, later_time = times_.back();
    for (size_t i = guarded_.size(); i-- > 0;) {
      const double speed = way(guarded_[i], pair) / duration(i);
      const double time = times_[i] + duration(i) / 2;
      if (speed > options_.rest_speed)
        return time + (min(later_time, times_[i + 1] + duration(i)) - time) *
                          (speed - options_.rest_speed) / (speed - later_speed);
      later_speed = speed;
      later_time = time;
    }
    return 0;
  }

  std::optional<Encounter> follow(const Candidate& c) {
    const double padding = stage_.padding(c);
    if (padding < 0) return {};  // they may touch
    const std::optional<FollowedPair> pair = pair_of(c);
    if (!pair) return {};
    const double rest = rest_time(*pair);
    const double end = min(max(kOverrun * rest, options_.watch), times_.back());
    double reach = padding + (stage_.has_own_padding(c) ? 0 : options_.padding), left = 0;
    for (size_t i = 0; i < all_.size(); ++i)
      left += pair->speeds[i] * max(min(times_[i + 1], end) - times_[i], 0);
    if (end == 0) return {};

    size_t segment = 0;
    for (double t = 0, last_time = 0, last_slack = 1; t <= end;) {
      watchdog_.check();
      const double strayed = pair->head_start + pair->spread * t;
      const Transform pose = other_from_own(*pair, t, go_to(segment, t));
      const auto near = nearest_within(stage_.shape(pair->own), stage_.shape(pair->other), pose,
                                       reach + strayed + left + kTouch);
      if (!near) break;
      // A pair that starts too near must come nearer still.
      if (t == 0) reach = min(reach, max(near->distance - kResolution, kTouch));
      const double slack = near->distance - reach - strayed;
      if (slack <= 0) {
        Encounter found = describe(c, *pair, t, pose.undo(near->on_a), near->on_a - near->on_b);
        found.time = t - (t - last_time) * slack / (slack - last_slack);
        found.rest = rest;
        return found;
      }
      last_time = t;
      last_slack = slack;
      double room = max(slack, kResolution);
      left -= room;
      for (; room > pair->speeds[segment] * (times_[segment + 1] - t); t = times_[++segment]) {
        if (segment + 1 == all_.size()) return {};
        room -= pair->speeds[segment] * (times_[segment + 1] - t);
      }
      t += room / pair->speeds[segment];
      left = max(left, 0);
    }
    return {};
  }

  // `point` is in the frame of the own shape, and `apart` in that of the other.
  Encounter describe(const Candidate& c, const FollowedPair& pair, double t, const Vec3& point,
                     const Vec3& apart) {
    constexpr double kInstant = 1e-5;
    Encounter encounter{stage_.bodies(c), t, 0, 0, {}};
    if (norm(apart) <= kTouch) return encounter;
    const Vec3 before = other_from_own(pair, t, q_.data()) * point;
    const Vec3 normal = world_pose(pair.other, pair.drift, t, q_.data()).rotation * unit(apart);
    encounter.normal = normal * (pair.own == c.a ? -1 : 1);
    for (size_t i = 0; i < q_.size(); ++i) q_[i] += options_.heading[i] * kInstant;
    const Vec3 move = other_from_own(pair, t, q_.data()) * point - before;
    encounter.away = norm(move) > kStill * kInstant ? dot(unit(move), unit(apart)) : 1;
    return encounter;
  }

  const double* go_to(size_t segment, double t) {
    const size_t width = chain_.variable_count;
    JointCurve(path_ + segment * width, width, 1)
        .at((t - times_[segment]) / duration(segment), q_.data());
    return q_.data();
  }

  Transform world_pose(uint32_t e, const Drift* drift, double t, const double* q) const {
    const Element& element = stage_.element(e);
    if (!element.on_robot) return drift ? drift->moved(stage_.pose(e), t) : stage_.pose(e);
    return options_.base.moved(stage_.world.base, t) * chain_.pose_in(-1, element.frame, q) *
           element.frame_from_shape;
  }

  Transform other_from_own(const FollowedPair& pair, double t, const double* q) const {
    return world_pose(pair.other, pair.drift, t, q).undo(world_pose(pair.own, nullptr, t, q));
  }

  Stage stage_;
  const Chain& chain_;
  const double* path_;
  const EncounterOptions& options_;
  const std::vector<double>& times_;
  Watchdog& watchdog_;
  std::vector<double> q_;
  const ChainRates unguarded_;             // over the whole path
  std::vector<ChainRates> all_, guarded_;  // per segment
};

inline std::vector<Encounter> encounters(const World& world, const double* path,
                                         const EncounterOptions& options, Watchdog& watchdog) {
  return EncounterSearch(world, path, options, watchdog).run();
}

}  // namespace vrc::VRC_ISA
