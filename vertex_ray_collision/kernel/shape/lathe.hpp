// The vertices of a box, a cylinder, a sphere or a capsule, in a few numbers.
#pragma once

#include <optional>
#include <vector>

#include "../math.hpp"

namespace vrc {

// Points in the first quadrant of a plane. Spare places repeat the last point.
template <class Number>
struct Quadrant {
  static constexpr int kMostPoints = 8;

  Number x[kMostPoints], y[kMostPoints];
  int count;
};

// Scaled copies of one outline, stacked along z and mirrored in the three planes of the axes.
template <class Number>
struct Lathe {
  Quadrant<Number> outline;
  Quadrant<Number> profile;  // each copy's scale, and its z
};

// The lathe that has just these vertices, if there is one.
std::optional<Lathe<double>> find_lathe(const std::vector<Vec3>& vertices);

}  // namespace vrc
