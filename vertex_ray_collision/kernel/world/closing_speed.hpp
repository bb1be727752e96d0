// A bound on how fast any pair's distance changes while the joints follow a curve.
#pragma once

#include "chain_rates.hpp"
#include "model.hpp"

namespace vrc {

// In metres per unit of fraction: the speeds of the two fastest elements, added up.
inline double closing_speed(const Model& model, const ChainRates& rates) {
  double fastest = 0, second = 0;
  for (const Element& e : model.active) {
    const double speed = rates.of(e).speed;
    second = std::max(second, std::min(fastest, speed));
    fastest = std::max(fastest, speed);
  }
  return fastest + second;
}

}  // namespace vrc
