// Tells the openings of a sheet, a bin or a tube from the flaws of a solid. A flaw is a hole far
// narrower than the shell, or the place of a few missing triangles.
#include "holes.hpp"

namespace vrc {
namespace {

constexpr double kFlawShareOfSize = 0.12;  // a hole's width, by the root of the shell's area
constexpr size_t kMostFlawCorners = 8;
// A cube that lacks a triangle has a hole of half its silhouette; a bin, of all of it.
constexpr double kOpeningShareOfSilhouette = 0.7;
constexpr double kHolesShareOfArea = 0.8;
constexpr double kWalledHolesShareOfArea = 0.1;
constexpr size_t kSilhouettesMeasured = 8;

// The walls run straight into a flat, roundish hole that is as wide as the shell, however that
// bends.
bool ends_a_tube(const Outline& hole, double shell_width) {
  constexpr double kFlushShareOfRim = 0.05, kLeastShareOfWidth = 0.8;
  return hole.flat && hole.roundish() && hole.flush < kFlushShareOfRim * hole.perimeter &&
         hole.width > kLeastShareOfWidth * shell_width;
}

bool one_fills_the_silhouette(std::vector<Vec3> openings, const std::vector<Vec3>& face_areas) {
  std::sort(openings.begin(), openings.end(),
            [](const Vec3& a, const Vec3& b) { return dot(a, a) > dot(b, b); });
  for (size_t i = 0; i < std::min(openings.size(), kSilhouettesMeasured); ++i) {
    double both_sides = 0;  // of the silhouette, times the opening's area
    for (const Vec3& area : face_areas) both_sides += std::abs(dot(area, openings[i]));
    for (const Vec3& area : openings) both_sides += std::abs(dot(area, openings[i]));
    if (dot(openings[i], openings[i]) > kOpeningShareOfSilhouette * both_sides / 2) return true;
  }
  return false;
}

}  // namespace

Outline outline_of(const std::vector<Vec3>& vertices, const Hole& hole) {
  constexpr double kStraight = 0.9999, kFlush = 0.8;  // cosines
  const auto run = [&](const RimEdge& edge) { return vertices[edge.to] - vertices[edge.from]; };
  Outline outline;
  Vec3 before = run(hole.rim.back());
  for (const RimEdge& edge : hole.rim) {
    const Vec3 way = run(edge);
    outline.perimeter += norm(way);
    outline.corners += dot(before, way) < kStraight * norm(before) * norm(way);
    if (std::abs(dot(edge.normal, hole.area)) > kFlush * norm(edge.normal) * norm(hole.area))
      outline.flush += norm(way);
    before = way;
  }
  double area = 0;
  for (const Face& face : hole.lid) area += norm(vector_area(vertices, face));
  outline.width = 4 * area / outline.perimeter;
  outline.flat = norm(hole.area) > kFlush * area;
  return outline;
}

bool stands_open(const std::vector<Vec3>& vertices, const std::vector<Vec3>& face_areas,
                 double volume, const std::vector<Hole>& holes) {
  double shell_area = 0, hole_area = 0, walled_area = 0;
  for (const Vec3& area : face_areas) shell_area += norm(area);
  std::vector<Vec3> openings;
  for (const Hole& hole : holes) {
    if (!hole.free) continue;
    const Outline outline = outline_of(vertices, hole);
    const bool wide = outline.width > kFlawShareOfSize * std::sqrt(shell_area);
    if (wide && outline.corners > kMostFlawCorners) return true;
    if (ends_a_tube(outline, 4 * volume / shell_area)) return true;
    openings.push_back(hole.area);
    hole_area += norm(hole.area);
    if (hole.walled) walled_area += norm(hole.area);
  }
  // Inner walls on the rim of a large hole make a bin with dividers.
  return hole_area > kHolesShareOfArea * shell_area ||
         walled_area > kWalledHolesShareOfArea * shell_area ||
         one_fills_the_silhouette(std::move(openings), face_areas);
}

}  // namespace vrc
