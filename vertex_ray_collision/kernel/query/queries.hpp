// The kernel's queries. They are compiled once per instruction set, from the other headers in this
// folder, and one set is chosen at run time.
#pragma once

#include <optional>
#include <vector>

#include "../sensing/frame.hpp"
#include "../watchdog.hpp"
#include "../world/approaches.hpp"
#include "../world/chain_rates.hpp"
#include "../world/drift.hpp"
#include "../world/floors.hpp"
#include "../world/world.hpp"

namespace vrc {

struct NearestPair {
  BodyPair bodies;
  double distance;  // 0 when they collide
  Vec3 points[2];
};

enum class RayKind : uint8_t { kVertex, kEdge, kContainment, kNearest, kPoint };

// Without gaps, so that a list of them is an array of records for Python as it stands.
struct Hit {
  Vec3 origin, point;
  double distance;
  uint32_t face;     // of the element that was hit
  uint16_t element;  // among those of its body
  bool from_a;
  RayKind kind;
};
static_assert(sizeof(Hit) == 64 && kMostElements <= 1 << 16);

// Where a ray meets a triangle.
struct Crossing {
  double distance;
  uint32_t face;
  bool leaving;  // along the triangle's normal
  bool on_edge;  // a neighbour may report the same crossing
};

struct Impact {
  BodyPair bodies;
  size_t segment;
  double fraction;
};

struct MotionOptions {
  double margin;
  bool escape;                // pairs that collide at the start fail only by getting closer
  size_t degree = 1;          // of the Bezier curves that the path's rows are the control points of
  bool verdict_only = false;  // any impact will do, not only the first
  const Floors* floors = nullptr;
};

// By how much each joint may be off, and so any two points of the robot between them.
struct JointDoubt {
  std::vector<double> joints;
  double metres;
};

struct EncounterOptions {
  std::vector<double> times;        // seconds from now, of the rows of the robot's way
  std::vector<uint8_t> is_guarded;  // per joint
  std::vector<double> heading;      // the joint velocities that are commanded
  Drifts drifts;
  Drift base;
  double padding;     // added to that of each pair without a pad rule
  double rest_speed;  // up to which a body counts as standing
  double watch;       // the seconds for which even a pair that stands is followed
};

struct Encounter {
  BodyPair bodies;
  double time;  // at which they can first be within their padding
  double rest;  // at which the guarded joints have stopped moving them
  double away;  // the cosine between the way that the heading then moves them, and straight apart
  Vec3 normal;  // from the first to the second, in the world; zero if they touch
};

struct DistanceOptions {
  double limit;
  size_t count;  // of the nearest pairs to keep
  bool self_pairs = true, obstacle_pairs = true;
  bool depths = true;           // if not, pairs that overlap are at 0 and have no normal
  bool beyond_padding = false;  // the limit counts from each pair's padding, if that is positive
};

// All doubles, so that a list of them is an array for Python as it stands.
struct DistanceRow {
  double distance;
  Vec3 points[2], normal;
  double padding, is_self, has_own_padding, is_enclosed;
};

struct Distances {
  std::vector<BodyPair> pairs;
  std::vector<DistanceRow> rows;
  std::vector<double> gradients;  // pairs × variables; empty without joint values
};

// Where a query takes joint values `q`, null means the poses that the world was given.
struct Queries {
  const char* name;
  // Whether any pair collides, for each of `count` configurations.
  void (*any_contact)(const World&, const double* q, size_t count, uint8_t* colliding);
  // The colliding pairs, in order.
  std::vector<BodyPair> (*contacts)(const World&, const double* q);
  // The `count` nearest pairs within `limit`, nearest first.
  std::vector<NearestPair> (*nearest)(const World&, const double* q, double limit, size_t count);
  // Signed distances, nearest first.
  Distances (*distances)(const World&, const double* q, const DistanceOptions&, Watchdog&);
  // The least signed distance, or else `limit`, for each of `count` configurations.
  void (*clearances)(const World&, const double* q, size_t count, double limit, Watchdog&,
                     double* least);
  // The pairs within `limit` that are nearer than in any world before.
  std::vector<Nearer> (*nearer)(const World&, Approaches&, double limit, Watchdog&);
  std::vector<Hit> (*hits)(const World&, const double* q, BodyPair);
  // The first place on a path in joint space where a moving pair is within `margin`.
  std::optional<Impact> (*first_impact)(const World&, const double* path, size_t count,
                                        const MotionOptions&, Watchdog&);
  // The pairs of elements that something other than the guarded joints may bring together.
  std::vector<Encounter> (*encounters)(const World&, const double* path, const EncounterOptions&,
                                       Watchdog&);
  // The pairs that planes do not show apart, wherever two arms are on a path each.
  std::vector<BodyPair> (*unseparated)(const World&, const double* first, size_t first_count,
                                       const double* second, size_t second_count, const Floors&,
                                       const JointDoubt&);
  // The pairs that come within `margin` on the way between two worlds of one builder.
  std::vector<Impact> (*sweep)(const World& before, const World& after, double margin);
  // The vertex rays of a shape in the mesh's frame: start, end, start, end.
  std::vector<Vec3> (*rays)(const Shape&, const RayOptions&);
  // For two shapes from one mesh frame: whether `inner` is inside `outer` without touching it.
  bool (*encloses)(const Shape& outer, const Shape& inner);
  // A sensor's memory after one more frame, taken while the world stood as it was placed.
  VoxelMemory (*take_frame)(const World&, const SensorFrame&, const SensorOptions&,
                            const VoxelMemory& before);
  // For each of a frame's points.
  std::vector<Trace> (*trace_rays)(const World&, const SensorFrame&, const SensorOptions&);
  Shadow (*cast_shadow)(const World&, const VoxelMemory&, const std::vector<View>& views,
                        const ShadowOptions&, const Shadow& before);
  std::vector<Vec3> (*seen_past)(const Shape& cloud, const View&);
  std::vector<Vec3> (*arrivals)(const Shape& cloud, const View& earlier, const View& latest,
                                double width);
  // In a shape's frame: whether a point is in its material, and the first face on an endless ray.
  bool (*contains)(const Shape&, const Vec3& point);
  std::optional<Crossing> (*first_wall)(const Shape&, const Vec3& start, const Vec3& way);
  // Along a unit vector in a mesh's frame.
  Vec3 (*farthest_vertex)(const Shape&, const Vec3& direction);
};

extern const Queries kPortableQueries;
#ifdef __x86_64__
extern const Queries kAvx2Queries;
#endif

// The set in use: the fastest that the processor runs, unless another was chosen.
const Queries& queries();
std::vector<const Queries*> available_queries();
void use_queries(const Queries&);

}  // namespace vrc
