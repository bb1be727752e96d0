// Vectors with one number for each joint.
#pragma once

#include <valarray>
#include <vector>

#include "../math.hpp"

namespace vrc::control {

using std::abs, std::max, std::min;

using Vector = std::valarray<double>;  // a flag is 0 or 1
using Rows = std::vector<Vector>;

template <class OfIndex>
Vector each(size_t size, OfIndex of_index) {
  Vector result(size);
  for (size_t i = 0; i < size; ++i) result[i] = of_index(i);
  return result;
}

inline double dot(const Vector& a, const Vector& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

inline bool any(const Vector& a) {
  return std::any_of(std::begin(a), std::end(a), [](double it) { return it != 0; });
}

inline double largest_magnitude(const Vector& a) {
  double most = 0;
  for (const double it : a) most = max(most, abs(it));
  return most;
}

// NaN stays NaN, and `high` goes before `low`.
inline double clamp(double value, double low, double high) { return min(max(value, low), high); }

struct Range {
  Vector low, high;

  Vector clamp(const Vector& a) const {
    return each(a.size(), [&](size_t i) { return control::clamp(a[i], low[i], high[i]); });
  }
};

}  // namespace vrc::control
