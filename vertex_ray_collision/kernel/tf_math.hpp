// The arithmetic that each tick does on all transforms. NumPy needs dozens of calls for it, and
// after the pause between two ticks each of those starts with cold caches.
#pragma once

#include <vector>

#include "math.hpp"

namespace vrc {

using TfValues = std::array<double, 7>;  // x, y, z and a quaternion's x, y, z, w

// The quaternion must not be zero.
inline Transform from_tf(const TfValues& values) {
  const auto [px, py, pz, x, y, z, w] = values;
  const double s = 2 / (x * x + y * y + z * z + w * w);
  return {{{1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)},
           {s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)},
           {s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)}},
          {px, py, pz}};
}

// An earlier product times the transform in one row, or times its inverse.
struct TfProduct {
  int64_t base, row, is_inverse;
};

// Returns the identity, which is number 0, and then all products.
inline std::vector<Transform> multiply(const std::vector<TfValues>& rows,
                                       const std::vector<TfProduct>& products) {
  std::vector<Transform> poses(1);
  poses.reserve(products.size() + 1);
  for (const TfProduct& product : products) {
    const Transform factor = from_tf(rows.at(size_t(product.row)));
    const Transform& base = poses.at(size_t(product.base));
    poses.push_back(base * (product.is_inverse ? factor.inverse() : factor));
  }
  return poses;
}

// Returns the length of the difference between two successive steps.
inline double kink(const TfValues& before, const TfValues& start, const TfValues& end) {
  double squared = 0;
  for (size_t k = 0; k < before.size(); ++k) {
    const double change = before[k] - 2 * start[k] + end[k];
    squared += change * change;
  }
  return std::sqrt(squared);
}

// Returns the cosine of the angle by which one rotation turns into another.
inline double cosine_between(const Rotation& a, const Rotation& b) {
  return std::max((dot(a.x, b.x) + dot(a.y, b.y) + dot(a.z, b.z) - 1) / 2, -1.0);
}

}  // namespace vrc
