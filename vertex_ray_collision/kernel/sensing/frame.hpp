// What goes into a sensor's update and what comes out. The other headers in this folder do the
// work, and are compiled once per instruction set, like the queries.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "../shape/shape.hpp"

namespace vrc {

// The distance from a voxel's centre to its corners, in voxels, rounded up.
constexpr double kHalfDiagonal = 0.86603;

struct SensorOptions {
  double voxel, self_filter;
  double memory;  // seconds
  uint16_t min_points;
  double min_range, max_range;
  size_t most_remembered;
};

// How far a sensor's returns have been found to stray from the bodies that the scene has.
struct Tolerances {
  double pixel;      // radians between neighbours in an image
  double fringe;     // pixels beyond the self filter to which the robot may be fattened
  double depth;      // the share of its range by which a return of the robot may come too soon
  double flush;      // metres from the robot within which a return lies on it
  double thickness;  // metres that what hides the robot is taken to have
  // The slots of the obstacles whose self filter is tighter than the option, each with that filter.
  std::vector<std::pair<uint32_t, double>> surfaces;
};

struct Ball {
  bool holds(const Vec3& point) const {
    return dot(point - center, point - center) < radius * radius;
  }

  Vec3 center;
  double radius;
};

// Points in the sensor's frame, in single or in double precision.
struct SensorFrame {
  const float* floats;
  const double* doubles;
  size_t count;
  size_t width;  // of a row, if the points form an image; else 0
  Transform world_from_sensor;
  bool origin_known;                 // whether the rays are known to start at that frame's origin
  double elapsed;                    // seconds since the frame before
  std::vector<uint32_t> new_bodies;  // the slots of the objects that the scene has gained since
  Tolerances tolerances{};
  Ball lasting{};                // in the world; in it voxels do not expire
  std::vector<Vec3> put_down{};  // points in the world at which the robot has put something down

  bool is_new(uint32_t slot) const {
    return std::binary_search(new_bodies.begin(), new_bodies.end(), slot);
  }

  Vec3 point(size_t i) const {
    if (floats) return {floats[3 * i], floats[3 * i + 1], floats[3 * i + 2]};
    return {doubles[3 * i], doubles[3 * i + 1], doubles[3 * i + 2]};
  }
};

using Place = std::array<uint32_t, 3>;

// The part of the world's voxel grid around a sensor. Places in it are whole numbers of steps, 256
// to a voxel, and four voxels along each axis make a brick.
struct Grid {
  static constexpr int kVoxelBits = 8, kBrickBits = kVoxelBits + 2, kBits = 29;
  static constexpr int32_t kSize = 1 << kBits;

  Grid() = default;
  Grid(const Vec3& sensor, double voxel) : step(voxel / (1 << kVoxelBits)) {
    const auto start = [&](double metres) {
      return std::floor(metres / step / (1 << kBrickBits)) * (1 << kBrickBits) - kSize / 2;
    };
    corner = {start(sensor.x), start(sensor.y), start(sensor.z)};
  }

  // From a frame to places. Unlike other transforms it scales.
  Transform places_from(const Transform& pose) const {
    const Rotation& axes = pose.rotation;
    const double scale = 1 / step;
    return {{axes.x * scale, axes.y * scale, axes.z * scale}, pose.origin * scale - corner};
  }

  // In the world.
  Vec3 point_at(const Place& place) const {
    return (corner + Vec3{double(place[0]), double(place[1]), double(place[2])}) * step;
  }

  double voxel() const { return step * (1 << kVoxelBits); }

  double step = 1;  // metres
  Vec3 corner;      // in steps from the world's origin
};

// A voxel in which something was seen, by the place of one of the points.
struct Voxel {
  uint32_t x, y;
  uint32_t z : Grid::kBits;   // leaves room for the flags in its word
  uint32_t held : 1;          // whether its clock stood still in the last frame
  uint32_t robot_moved : 1;   // since it was last seen; kept only while the origin is unknown
  uint32_t guessed : 1;       // whether it was not seen, and goes with the next frame
  float age;                  // seconds on that clock
  std::array<int8_t, 3> ray;  // along which it was last seen, in the world; 0 if that is not known
};

// The cells of a DepthMap, and where it was taken from.
struct View {
  Transform world_from_sensor;
  std::shared_ptr<uint32_t[]> cells;
  unsigned faces_in_use = 0;  // a bit for each
};

struct VoxelMemory {
  Grid grid;
  std::vector<Voxel> voxels;
  // So that the next frame looks up each brick once, and not each voxel: a place in each brick, and
  // for each voxel 64 times its brick's number plus its bit.
  std::vector<Place> bricks;
  std::vector<uint32_t> addresses;
  std::shared_ptr<Shape> cloud;  // a ball around each voxel
  // Remembered voxels beyond this distance from the robot were dropped for lack of room.
  double horizon = kInfinity;
  // While the origin is unknown: the boxes of the robot's meshes since it last moved.
  std::vector<OrientedBox> robot_boxes;
  View view;                   // of the last frame; it has no faces if the origin was unknown
  std::vector<Vec3> suspects;  // places in the world where a hole in the image may be a thing
};

// Where the ray of a return first meets some bodies. All doubles, so that Python gets an array.
struct Meeting {
  double range = kInfinity, cosine = 0, slot = -1;
  double side = 0;      // which of six ways that face looks, in its mesh's frame
  double passes = 0;    // whether the return lies beyond, and the ray well within the outline
  double explains = 0;  // whether the self filter takes the return for any of those bodies
};

struct Trace {
  Meeting robot, solid;
};

constexpr int kShadowCell = 2;  // voxels along an edge, so an eighth of a brick

struct ShadowOptions {
  double length, cell;             // metres
  Ball reach;                      // of the robot, in the world
  std::vector<uint32_t> touching;  // the slots of the bodies that may enter it a little
};

// Some cells, as the bits of each brick by its key in the world.
using WorldBricks = std::unordered_map<uint64_t, uint64_t>;

// The cells of a grid in the world that lie behind a sensor's voxels.
struct Shadow {
  std::shared_ptr<Shape> cloud;        // a ball around each that no sensor has seen free
  std::vector<WorldBricks> seen_free;  // the others, for each sensor that has
  // By the slot of each link that stands in it: the cloud of the last shadow in which it did not.
  std::map<uint32_t, std::shared_ptr<Shape>> on_entry;
};

}  // namespace vrc
