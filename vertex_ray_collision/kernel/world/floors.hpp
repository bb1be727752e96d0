// What one query holds pairs to, in place of the paddings that the world was built with.
#pragma once

#include <map>

#include "body.hpp"

namespace vrc {

struct Floors {
  double extra = 0;                  // added to the padding of each pair without a pad rule
  std::map<BodyPair, double> pairs;  // whole paddings, which go before all else

  // No pair's padding is raised by more.
  double most_added() const {
    double most = extra;
    for (const auto& [pair, floor] : pairs) most = std::max(most, floor);
    return most;
  }
};

}  // namespace vrc
