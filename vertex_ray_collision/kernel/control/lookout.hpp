// Turns the pairs that one step measures into floors for the proof and dampers for steering.
#pragma once

#include "dampers.hpp"
#include "floors.hpp"
#include "planes.hpp"
#include "situation.hpp"

namespace vrc::control {

class Lookout {
 public:
  explicit Lookout(const FloorPolicy& of) : floors(of) {}

  FloorPolicy floors;
  Dampers dampers;  // of this step, so far

  size_t size() const { return floors.size(); }

  void forget() {
    floors.forget();
    planes_ = {};
    here_.clear();
    normals_.clear();
  }

  // `near` is from where the robot has been sent.
  void begin(const Situation& now, const NearPairs& near) {
    here_ = near;
    levels_ = floors.begin(near, now.doubt());
    dampers = {};
    normals_.clear();
    keep_normals(near);
  }

  Vector add(const Situation& now, const NearPairs& near) {
    keep_normals(near);
    return floors.add(near, now.doubt());
  }

  // A slide needs some joints to open what others close, and those may be the later ones.
  void damp_lags(const Situation& now, const Vector& wanted) {
    const Tracking& tracking = *now.tracking;
    for (const NearPair& it : here_) {
      const Vector rates = it.gradient * (tracking.velocity + wanted);
      const Vector opening = each(size(), [&](size_t j) { return max(rates[j], 0.0); });
      const double latest = dot(opening, tracking.most_lag) / max(opening.sum(), 1e-12);
      const double room = max(it.distance - floors.usual.at(it.pair), now.margin / 10);
      if (opening.sum() * latest <= 2 * room) continue;
      const Vector leads = each(size(), [&](size_t j) {
        return rates[j] < 0 ? max(latest - tracking.least_lag[j], 0.0) : 0;
      });
      dampers.rows.push_back({it.pair, it.gradient * leads, -room});
    }
  }

  // For the pairs that are below their level already.
  void damp_sinking(const Situation& now, const Vector& wanted) {
    for (size_t row = 0; row < here_.size(); ++row) {
      const NearPair& it = here_[row];
      const double room = room_on_the_way(it, levels_[row]);
      if (it.distance < levels_[row])
        dampers.rows.push_back(Damper::of(it, room, now.dt + kSettlingTime, wanted));
    }
  }

  // `near` is from where this arm is at `end`, on its way to the horizon.
  void damp_at(const Situation& now, const NearPairs& near, const Vector& end,
               const Vector& wanted) {
    const Vector levels = add(now, near), back = now.tracking->settled() - end;
    const double horizon = now.horizon();
    for (size_t row = 0; row < near.size(); ++row) {
      const NearPair& it = near[row];
      const double room = it.distance - levels[row] + dot(it.gradient, back);
      dampers.rows.push_back(Damper::of(it, room, horizon, wanted));
    }
  }

  // Likewise, with the planes of earlier steps.
  void damp_ahead(const Situation& now, const NearPairs& near, const Vector& end,
                  const Vector& wanted) {
    ahead_ = near;
    end_ = end;
    damp_at(now, planes_.recall(near, end), end, wanted);
  }

  // `near` is from where the proof of a velocity has failed. Each joint moves that place by its
  // rate, per unit of its velocity.
  void damp_failure(const Situation& now, const NearPairs& near, const Vector& rates,
                    const Vector& velocity) {
    const Vector levels = add(now, near);
    const double time = now.duration(velocity);
    for (size_t row = 0; row < near.size(); ++row) {
      const Vector gradient = near[row].gradient * rates;
      const double bound = dot(gradient, velocity) - room_on_the_way(near[row], levels[row]);
      dampers.rows.push_back({near[row].pair, gradient / time, bound / time});
    }
  }

  bool allows(const Vector& velocity) const { return dampers.allow(velocity); }

  void remember(const std::vector<NamePair>& limiting) { planes_.remember(ahead_, end_, limiting); }

  ByPair narrow_floors() const {
    ByPair found;
    for (const NearPair& it : here_)
      if (floors.is_narrow(it)) found[it.pair] = floors.anchored.at(it.pair);
    return found;
  }

  Rows directions(const std::vector<NamePair>& pairs) const {
    Rows found;
    for (const NamePair& pair : pairs)
      found.push_back(normals_.count(pair) ? normals_.at(pair) : Vector(3));
    return found;
  }

 private:
  void keep_normals(const NearPairs& near) {
    for (const NearPair& it : near)
      if (any(it.normal)) normals_[it.pair] = it.normal;
  }

  // A line in joint space sags, so a pair may go half way down to its floor in between.
  double room_on_the_way(const NearPair& it, double level) const {
    return it.distance - (level + floors.anchored.at(it.pair)) / 2;
  }

  Planes planes_;
  NearPairs here_, ahead_;
  Vector levels_;                       // of the rows here
  Vector end_;                          // where the rows ahead were measured
  std::map<NamePair, Vector> normals_;  // where each pair was last seen
};

}  // namespace vrc::control
