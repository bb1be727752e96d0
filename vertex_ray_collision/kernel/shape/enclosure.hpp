// What open shells enclose together, although none of them is closed.
#pragma once

#include "flood_fill.hpp"

namespace vrc {

// Which way the file winds the faces that show from outside.
enum class Winding { kInward = -1, kMixed = 0, kOutward = 1 };

struct Enclosure {
  FloodFill fill;
  Winding winding;
};

// Unit vectors of which the first few, however many, spread evenly over the sphere (Roberts's
// sequence R2).
inline Vec3 spread_direction(int i) {
  const double u = 0.31 + 0.7548776662466927 * i, v = 0.17 + 0.5698402909980532 * i;
  const double z = 2 * (u - std::floor(u)) - 1, radius = std::sqrt(1 - z * z);
  return {radius * std::cos(kTurn * v), radius * std::sin(kTurn * v), z};
}

}  // namespace vrc
