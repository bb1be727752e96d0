// Bounds on how far the robot's bodies get from one place, while the joints follow a path.
#pragma once

#include <map>

#include "chain_rates.hpp"
#include "model.hpp"

namespace vrc {

// In metres, by slot, for the bodies that move. `path` has `count` rows, joined by straight lines.
inline std::map<uint32_t, double> travels(const Model& model, const double* place,
                                          const double* path, size_t count) {
  const Chain& chain = *model.chain;
  const size_t width = chain.variable_count;
  std::vector<Transform> there(chain.joints.size()), from(there), to(there);
  chain.poses({}, place, there.data());
  chain.poses({}, path, to.data());
  ChainRates rates(chain);
  std::map<uint32_t, double> found;
  for (size_t row = 1; row < count; ++row) {
    from.swap(to);
    chain.poses({}, path + row * width, to.data());
    rates.set(JointCurve(path + (row - 1) * width, width, 1));
    for (const Element& e : model.active) {
      const double radius = e.shape->radius;
      const Rates own = rates.of(e);
      if (own.speed == 0) continue;
      const Transform middle = there[e.frame] * e.frame_from_shape;
      const double first = displacement(middle, from[e.frame] * e.frame_from_shape, radius);
      const double last = displacement(middle, to[e.frame] * e.frame_from_shape, radius);
      found[e.body] = std::max(found[e.body], std::max(first, last) + own.sag(1));
    }
  }
  return found;
}

}  // namespace vrc
