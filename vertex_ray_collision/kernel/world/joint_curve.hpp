// One segment of a motion in joint space: a Bezier curve, of which a straight line is the simplest.
// A curve stays within the range of its control points, and so do its derivatives within theirs.
#pragma once

#include <vector>

#include "chain.hpp"

namespace vrc {

constexpr size_t kHighestDegree = 5;

class JointCurve {
 public:
  JointCurve(size_t width, size_t degree)
      : width_(width), degree_(degree), bounds_(is_line() ? 0 : 4 * width) {}

  bool is_line() const { return degree_ == 1; }

  // `points` holds degree + 1 rows of joint values, and must outlive their use.
  void set(const double* points) {
    points_ = points;
    if (is_line()) return;
    for (size_t i = 0; i < width_; ++i) {
      double low = points[i], high = low, step = 0, bend = 0;
      for (size_t k = 1; k <= degree_; ++k) {
        low = std::min(low, point(k, i));
        high = std::max(high, point(k, i));
        step = std::max(step, std::abs(point(k, i) - point(k - 1, i)));
        if (k < 2) continue;
        bend = std::max(bend, std::abs(point(k, i) - 2 * point(k - 1, i) + point(k - 2, i)));
      }
      bounds_[i] = low;
      bounds_[width_ + i] = high;
      bounds_[2 * width_ + i] = double(degree_) * step;
      bounds_[3 * width_ + i] = double(degree_ * (degree_ - 1)) * bend;
    }
  }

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

  // The joints' ranges, with their highest speeds per unit of fraction.
  JointSpans speeds() const {
    if (is_line()) return {points_, points_ + width_, nullptr};
    return {bounds_.data(), bounds_.data() + width_, bounds_.data() + 2 * width_};
  }

  // The same with their highest accelerations. A line has none, and must not be asked.
  JointSpans accelerations() const {
    return {bounds_.data(), bounds_.data() + width_, bounds_.data() + 3 * width_};
  }

 private:
  double point(size_t row, size_t joint) const { return points_[row * width_ + joint]; }

  const size_t width_, degree_;
  const double* points_ = nullptr;
  std::vector<double> bounds_;  // four rows: lowest value, highest value, speed, acceleration
};

}  // namespace vrc
