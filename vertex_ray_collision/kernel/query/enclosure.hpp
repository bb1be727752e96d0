// Whether a point is enclosed, by a vote of rays. It decides where closed shells cannot: between
// shells that overlap, share a rim or leave cracks. The shape must have an `enclosure`.
#pragma once

#include "raycast.hpp"

namespace vrc::VRC_ISA {

constexpr int kMostVotes = 64;
constexpr int kDecidingVotes = 4;  // fewer rays than this get out of a solid through its cracks
constexpr int kCavityVotes = 24;
constexpr double kDoubledWallGap = 0.01;  // as a share of the mesh's size

// The nearest face on an endless ray. Of faces on the same corners, it is the first in the file.
inline std::optional<Crossing> first_wall(const Shape& shape, const Vec3& start, const Vec3& way) {
  return first_crossing(shape, {start, way, kInfinity},
                        [&](const Crossing& c) { return !shape.shells.roles[c.face].repeat; });
}

// What the rays from one point have met so far.
struct Votes {
  int outside = 0, enclosed = 0;       // rays, by the first space on their way that is known
  int backs = 0;                       // rays that end on the inner side of a face
  const Shell* loose_shell = nullptr;  // the last one seen
  bool joint = false;                  // the shells in sight may enclose more than one by one

  void add_wall(const Shape& shape, const Crossing& wall) {
    backs += shape.enclosure->winding == (wall.leaving ? Winding::kOutward : Winding::kInward);
    const FaceRole role = shape.shells.roles[wall.face];
    if (!role.loose) return;
    const Shell* shell = &shape.shells.list[role.shell];
    joint |= shell->kind == ShellKind::kUndecided || (loose_shell && loose_shell != shell);
    loose_shell = shell;
  }
};

// For a point in no closed shell. Each ray votes for the first space on its way that the flood fill
// knows. In a thin wall, or in a component smaller than the cells, none gets that far.
inline bool is_enclosed(const Shape& shape, const Vec3& point) {
  const FloodFill& fill = shape.enclosure->fill;
  if (fill.at(point) == Space::kOutside) return false;
  Votes votes;
  for (int i = 0; i < kMostVotes; ++i) {
    const Vec3 way = spread_direction(i);
    const auto wall = first_wall(shape, point, way);
    const Space space = fill.along(point, way, wall ? wall->distance : kInfinity);
    votes.outside += space == Space::kOutside;
    votes.enclosed += space == Space::kEnclosed;
    if (wall) votes.add_wall(shape, *wall);
    if (votes.outside >= votes.enclosed + kDecidingVotes) return false;
    if (votes.enclosed >= votes.outside + kDecidingVotes && votes.joint) return true;
  }
  if (votes.joint || (votes.loose_shell && votes.enclosed > votes.outside)) return true;
  // What is left is a fold in an open shell, or a gap in or between closed ones.
  if (votes.outside > 1) return false;
  if (votes.loose_shell && votes.loose_shell->kind != ShellKind::kClosed)
    return votes.loose_shell->kind == ShellKind::kOpen;
  return votes.backs > kMostVotes / 4;
}

// Whether a ray, by the file's winding, starts in the open: it enters material first, and leaves it
// as often as it enters. `doubtful` is set if it crosses an undecided shell.
inline bool starts_in_the_open(const Shape& shape, const Ray& ray, bool& doubtful) {
  static thread_local std::vector<std::pair<double, int>> scratch;
  auto& crossings = scratch;
  crossings.clear();
  const int outward = int(shape.enclosure->winding);
  RayTraversal(shape, ray, [&](const Crossing& crossing, Ray&) {
    const FaceRole role = shape.shells.roles[crossing.face];
    crossings.emplace_back(crossing.distance, crossing.leaving ? outward : -outward);
    doubtful |= role.loose && shape.shells.list[role.shell].kind == ShellKind::kUndecided;
  });
  std::sort(crossings.begin(), crossings.end());
  const double size = 2 * shape.radius;
  int depth = 0;
  double last_entry = -kInfinity, last_exit = -kInfinity;
  for (const auto& [distance, side] : crossings) {
    const bool leaves = side > 0;
    if (leaves && distance <= crossings[0].first + kCrackWidth * size) return false;
    // A doubled wall counts once, also if its copies lie a little apart.
    double& last = leaves ? last_exit : last_entry;
    if (distance > last + kDoubledWallGap * size) depth -= side;
    last = distance;
  }
  return depth == 0;
}

// Whether the walls around a point face it, as in a cavity or a narrow slot. Closed shells have had
// their say in `in_shell`, and only others can overrule that.
inline bool in_cavity(const Shape& shape, const Vec3& point, bool in_shell) {
  if (shape.enclosure->winding == Winding::kMixed) return false;
  int against = 0;
  for (int i = 0; i < kCavityVotes; ++i) {
    bool doubtful = !in_shell;
    const Ray ray{point, spread_direction(i), kInfinity};
    against += !starts_in_the_open(shape, ray, doubtful) || !doubtful;
    if (against > 2 + i / 8) return false;
  }
  return true;
}

}  // namespace vrc::VRC_ISA
