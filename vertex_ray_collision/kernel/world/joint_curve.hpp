// One segment of a motion in joint space: a Bezier curve, of which a straight line is the simplest.
// A curve stays within the range of its control points, and so do its derivatives within theirs.
#pragma once

#include "../math.hpp"

namespace vrc {

constexpr size_t kHighestDegree = 5;

// Where one joint value lies during a motion, and bounds on its rates per unit of fraction.
struct VariableBounds {
  double low, high, speed, acceleration;
};

class JointCurve {
 public:
  // `points` holds degree + 1 rows of `width` joint values, and must outlive the curve.
  JointCurve(const double* points, size_t width, size_t degree)
      : points_(points), width_(width), degree_(degree) {}

  // The joint values at the fraction t, by de Casteljau's algorithm.
  void at(double t, double* q) const {
    for (size_t i = 0; i < width_; ++i) {
      double values[kHighestDegree + 1];
      for (size_t k = 0; k <= degree_; ++k) values[k] = point(k, i);
      for (size_t count = degree_; count > 0; --count)
        for (size_t k = 0; k < count; ++k) values[k] += (values[k + 1] - values[k]) * t;
      q[i] = values[0];
    }
  }

  VariableBounds bounds(size_t i) const {
    double low = point(0, i), high = low, step = 0, bend = 0;
    for (size_t k = 1; k <= degree_; ++k) {
      low = std::min(low, point(k, i));
      high = std::max(high, point(k, i));
      step = std::max(step, std::abs(point(k, i) - point(k - 1, i)));
      if (k < 2) continue;
      bend = std::max(bend, std::abs(point(k, i) - 2 * point(k - 1, i) + point(k - 2, i)));
    }
    return {low, high, double(degree_) * step, double(degree_ * (degree_ - 1)) * bend};
  }

 private:
  double point(size_t row, size_t variable) const { return points_[row * width_ + variable]; }

  const double* points_;
  size_t width_, degree_;
};

}  // namespace vrc
