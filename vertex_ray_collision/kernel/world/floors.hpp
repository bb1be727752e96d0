// What one query holds pairs to, in place of the paddings that the world was built with.
#pragma once

#include <map>

#include "body.hpp"

namespace vrc {

struct Floors {
  double extra = 0;                  // added to the padding of each pair without a pad rule
  std::map<BodyPair, double> pairs;  // whole paddings, which go before `extra`
  std::map<uint32_t, double> travel;  // by slot: how far a body may go by itself, on top of all

  double travel_of(BodyPair bodies) const {
    double sum = 0;
    for (const uint32_t slot : {bodies.a, bodies.b})
      if (const auto own = travel.find(slot); own != travel.end()) sum += own->second;
    return sum;
  }

  // No pair's padding is raised by more.
  double most_added() const {
    double most = extra;
    for (const auto& [pair, floor] : pairs) most = std::max(most, floor);
    double farthest = 0;
    for (const auto& [slot, metres] : travel) farthest = std::max(farthest, metres);
    return most + 2 * farthest;
  }
};

}  // namespace vrc
