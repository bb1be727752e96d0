// The point of a polyhedron that is nearest to a target. That is a least-distance problem, whose
// dual is a non-negative least-squares fit (Lawson and Hanson, "Solving least squares problems",
// 1974, chapter 23).
#pragma once

#include <optional>

#include "vectors.hpp"

namespace vrc::control {

constexpr double kTolerance = 1e-9;  // by which a solution may miss a bound

// Algorithm NNLS. Rotations keep the columns that are in use triangular.
class NonNegativeFit {
 public:
  NonNegativeFit(const Rows& columns, const Vector& goal)
      : columns_(columns), goal_(goal), weights_(columns.size()) {}

  // One weight for each column, or none if it does not converge.
  std::optional<Vector> solve() {
    size_t steps_left = 3 * columns_.size();
    while (use_steepest_column()) {
      do {
        if (!steps_left--) return {};
      } while (!step_to_fit());
    }
    return weights_;
  }

 private:
  bool use_steepest_column() {
    const size_t rank = used_.size();
    std::optional<size_t> steepest;
    double highest = 0;
    for (size_t c = 0; c < columns_.size(); ++c) {
      const Vector& column = columns_[c];
      double slope = 0, spanned = 0, free = 0;
      for (size_t i = rank; i < goal_.size(); ++i) slope += column[i] * goal_[i];
      if (!(slope > highest)) continue;
      for (size_t i = 0; i < goal_.size(); ++i)
        (i < rank ? spanned : free) += column[i] * column[i];
      if (free <= 1e-28 * spanned) continue;  // it depends on those in use
      steepest = c;
      highest = slope;
    }
    if (!steepest) return false;
    for (size_t row = goal_.size() - 1; row > rank; --row) clear(*steepest, row);
    used_.push_back(*steepest);
    return true;
  }

  // Goes towards the best fit with the columns in use, until a weight is 0. Returns whether it has
  // arrived.
  bool step_to_fit() {
    const Vector fit = back_substituted();
    std::optional<size_t> first;
    double share = 1;
    for (size_t k = 0; k < used_.size(); ++k) {
      const double weight = weights_[used_[k]];
      if (fit[k] > 0) continue;
      const double own = weight > 0 ? weight / (weight - fit[k]) : 0;
      if (first && own >= share) continue;
      first = k;
      share = own;
    }
    for (size_t k = 0; k < used_.size(); ++k) {
      double& weight = weights_[used_[k]];
      weight = !first ? fit[k] : k == *first ? 0 : weight + share * (fit[k] - weight);
    }
    for (size_t k = used_.size(); k--;)
      if (weights_[used_[k]] <= 0) drop(k);
    return !first;
  }

  Vector back_substituted() const {
    Vector fit = goal_;
    for (size_t k = used_.size(); k--;) {
      const Vector& column = columns_[used_[k]];
      fit[k] /= column[k];
      for (size_t i = 0; i < k; ++i) fit[i] -= column[i] * fit[k];
    }
    return fit;
  }

  void drop(size_t k) {
    weights_[used_[k]] = 0;
    used_.erase(used_.begin() + std::ptrdiff_t(k));
    for (; k < used_.size(); ++k) clear(used_[k], k + 1);
  }

  // Rotates a row with the one above it, so that one column is 0 in it.
  void clear(size_t c, size_t row) {
    const double above = columns_[c][row - 1], own = columns_[c][row];
    if (own == 0) return;
    const double length = std::hypot(above, own), cosine = above / length, sine = own / length;
    const auto rotate = [&](Vector& it) {
      const double first = it[row - 1];
      it[row - 1] = cosine * first + sine * it[row];
      it[row] = cosine * it[row] - sine * first;
    };
    for (Vector& column : columns_) rotate(column);
    rotate(goal_);
    columns_[c][row] = 0;
  }

  Rows columns_;
  Vector goal_, weights_;
  std::vector<size_t> used_;
};

// The matrix that maps the unit ball to that of a positive definite metric: the inverse of its
// upper Cholesky factor.
inline Rows unit_ball(Rows upper) {
  const size_t size = upper.size();
  for (size_t i = 0; i < size; ++i) {
    for (size_t k = 0; k < i; ++k) upper[i] -= upper[k] * upper[k][i];
    upper[i] /= std::sqrt(upper[i][i]);
  }
  Rows inverse(size, Vector(size));
  for (size_t i = size; i--;) {
    inverse[i][i] = 1;
    for (size_t k = i + 1; k < size; ++k) inverse[i] -= inverse[k] * upper[i][k];
    inverse[i] /= upper[i][i];
  }
  return inverse;
}

// The x nearest to `target` with dot(row, x) >= bound for each row, if there is one. With it comes
// a weight for each row, which is positive where that row holds x back.
inline std::optional<std::pair<Vector, Vector>> project(const Vector& target, const Rows& ball,
                                                        const Rows& rows, const Vector& bounds) {
  const size_t size = target.size(), count = rows.size();
  const Vector missing = each(count, [&](size_t r) { return bounds[r] - dot(rows[r], target); });
  const double scale = missing.max();
  if (scale <= kTolerance) return std::pair(target, Vector(count));
  Rows columns(count, Vector(size + 1));
  for (size_t r = 0; r < count; ++r) {
    for (size_t i = 0; i < size; ++i)
      for (size_t k = 0; k < size; ++k) columns[r][k] += rows[r][i] * ball[i][k];
    columns[r][size] = missing[r] / scale;
  }
  Vector goal(size + 1), fitted(size + 1);
  goal[size] = 1;
  const std::optional<Vector> weights = NonNegativeFit(columns, goal).solve();
  if (!weights) return {};
  for (size_t r = 0; r < count; ++r) fitted += columns[r] * (*weights)[r];
  if (fitted[size] > 1 - 1e-10) return {};  // an exact fit proves that the rows contradict
  const double length = scale / (1 - fitted[size]);
  return std::pair(each(size, [&](size_t i) { return target[i] + dot(ball[i], fitted) * length; }),
                   *weights);
}

}  // namespace vrc::control
