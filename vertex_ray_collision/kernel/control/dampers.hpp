// How fast near pairs may close, as linear bounds on the joint velocities. A pair may close only at
// a rate that would use up its room in one horizon (Faverjon and Tournassoud, 1987).
#pragma once

#include "near_pairs.hpp"
#include "projection.hpp"

namespace vrc::control {

// Demands dot(gradient, velocity) >= bound.
struct Damper {
  NamePair pair;
  Vector gradient;
  double bound;

  // A pair that lacks room is steered back, but only as part of a motion that is wanted.
  static Damper of(const NearPair& it, double room, double horizon, const Vector& wanted) {
    constexpr double kDeadBand = 1e-5;    // metres that it may sink before that
    constexpr double kReturnShare = 0.2;  // of the speed that the command could give it
    const double bound = room / -horizon, back = max(bound - kDeadBand / horizon, 0.0);
    const double most = kReturnShare * dot(abs(it.gradient), abs(wanted));
    return {it.pair, it.gradient, min({bound, back, most})};
  }
};

struct Dampers {
  std::vector<Damper> rows;

  bool allow(const Vector& velocity) const {
    return std::all_of(rows.begin(), rows.end(), [&](const Damper& it) {
      return dot(it.gradient, velocity) - it.bound >= -kTolerance;
    });
  }

  // The pairs of the rows with a positive weight, each once.
  std::vector<NamePair> holding(const Vector& weights) const {
    std::vector<NamePair> pairs;
    for (size_t row = 0; row < rows.size(); ++row)
      if (weights[row] > 0 && !std::count(pairs.begin(), pairs.end(), rows[row].pair))
        pairs.push_back(rows[row].pair);
    return pairs;
  }
};

}  // namespace vrc::control
