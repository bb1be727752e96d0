#include "lathe.hpp"

namespace vrc {
namespace {

constexpr double kRounding = 1e-12;  // metres
constexpr int kMostPoints = Quadrant<double>::kMostPoints, kOctants = 8;

bool add(Quadrant<double>& points, double x, double y) {
  if (points.count == kMostPoints) return false;
  std::fill(points.x + points.count, points.x + kMostPoints, x);
  std::fill(points.y + points.count, points.y + kMostPoints, y);
  ++points.count;
  return true;
}

// The copy of the outline at a height, or else the profile's count.
int copy_at(const Quadrant<double>& profile, double z) {
  int copy = 0;
  while (copy < profile.count && std::abs(profile.y[copy] - z) > kRounding) ++copy;
  return copy;
}

// The only lathe that can have these vertices in the first octant.
std::optional<Lathe<double>> propose(const std::vector<Vec3>& vertices) {
  std::vector<Vec3> octant;
  for (const Vec3& v : vertices)
    if (v.x > 0 && v.y > 0 && v.z > 0) octant.push_back(v);
  if (octant.size() * kOctants != vertices.size()) return {};
  std::sort(octant.begin(), octant.end(), [](const Vec3& a, const Vec3& b) { return a.x > b.x; });
  const Vec3& widest = octant[0];
  Lathe<double> lathe{};
  for (const Vec3& v : octant) {
    const int copy = copy_at(lathe.profile, v.z);
    if (copy == lathe.profile.count && !add(lathe.profile, v.x / widest.x, v.z)) return {};
    if (copy == 0 && !add(lathe.outline, v.x, v.y)) return {};
  }
  return lathe;
}

// Whether the vertices and the lathe's points match one to one.
bool fits(const Lathe<double>& lathe, const std::vector<Vec3>& vertices) {
  const auto& [outline, profile] = lathe;
  if (size_t(kOctants * outline.count * profile.count) != vertices.size()) return false;
  bool is_taken[kOctants][kMostPoints][kMostPoints] = {};
  for (const Vec3& v : vertices) {
    const int copy = copy_at(profile, std::abs(v.z));
    if (copy == profile.count) return false;
    const auto is_at = [&](int i) {
      return std::abs(outline.x[i] * profile.x[copy] - std::abs(v.x)) <= kRounding &&
             std::abs(outline.y[i] * profile.x[copy] - std::abs(v.y)) <= kRounding;
    };
    int point = 0;
    while (point < outline.count && !is_at(point)) ++point;
    if (point == outline.count) return false;
    bool& taken = is_taken[4 * (v.x > 0) + 2 * (v.y > 0) + (v.z > 0)][copy][point];
    if (taken) return false;
    taken = true;
  }
  return true;
}

}  // namespace

std::optional<Lathe<double>> find_lathe(const std::vector<Vec3>& vertices) {
  if (vertices.size() > kOctants * kMostPoints * kMostPoints) return {};
  const auto lathe = propose(vertices);
  return lathe && fits(*lathe, vertices) ? lathe : std::nullopt;
}

}  // namespace vrc
