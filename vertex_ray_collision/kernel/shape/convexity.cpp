// Finds out whether a solid fills its convex hull.
#include "../query/queries.hpp"

namespace vrc {
namespace {

constexpr double kRounding = 1e-11;  // metres

// Whether all vertices are on one side of a face, and not all in its plane.
bool is_on_hull(const Shape& shape, uint32_t face) {
  const auto [a, b, c] = shape.triangle(face);
  const Vec3 normal = unit(cross(b - a, c - a));
  const double inside = dot(normal, shape.mean - a);
  if (!(std::abs(inside) > kTouch)) return false;
  const Vec3 outward = inside < 0 ? normal : normal * -1;
  return dot(outward, queries().farthest_vertex(shape, outward) - a) < kRounding;
}

}  // namespace

void find_convexity(Shape& shape) {
  // The test's work grows with the square of the size, while its gain shrinks.
  constexpr size_t kMostFaces = 1024;
  if (shape.faces.size() > kMostFaces || !shape.solid || !shape.shells.watertight) return;
  for (uint32_t face = 0; face < shape.faces.size(); ++face)
    if (!is_on_hull(shape, face)) return;
  shape.is_convex = queries().contains(shape, shape.mean);
}

}  // namespace vrc
