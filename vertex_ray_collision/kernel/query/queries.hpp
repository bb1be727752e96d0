// The kernel's queries. They are compiled once per instruction set, from the other headers in this
// folder, and one set is chosen at run time.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "../world/world.hpp"

namespace vrc {

struct Separation {
  BodyPair bodies;
  double distance;  // 0 when they collide
  Vec3 points[2];
};

enum class RayKind { kVertex, kEdge, kContainment, kNearest, kPoint };

// All doubles, so that a list of them is an array for Python as it stands.
struct Hit {
  Vec3 origin, point;
  double distance;
  double face, element;  // of the body that was hit
  double from_a, kind;
};

struct Impact {
  BodyPair bodies;
  size_t segment;
  double fraction;
};

using Deadline = std::chrono::steady_clock::time_point;

// Where a query takes joint values `q`, null means the poses that the world was given.
struct Queries {
  const char* name;
  // Whether any pair collides, for each of `count` configurations.
  void (*any_contact)(const World&, const double* q, size_t count, uint8_t* colliding);
  // The colliding pairs, in order.
  std::vector<BodyPair> (*contacts)(const World&, const double* q);
  // The `count` nearest pairs within `limit`, nearest first.
  std::vector<Separation> (*nearest)(const World&, const double* q, double limit, size_t count);
  std::vector<Hit> (*hits)(const World&, const double* q, BodyPair);
  // The first place on a polyline in joint space where a moving pair is within `margin`.
  std::optional<Impact> (*first_impact)(const World&, const double* path, size_t count,
                                        double margin, Deadline);
  // The pairs that come within `margin` on the way between two worlds of one builder.
  std::vector<Impact> (*sweep)(const World& before, const World& after, double margin);
  // The vertex rays of a shape in the mesh's frame: start, end, start, end.
  std::vector<Vec3> (*rays)(const Shape&, const RayOptions&);
  // For two shapes from one mesh frame: whether `inner` is inside `outer` without touching it.
  bool (*encloses)(const Shape& outer, const Shape& inner);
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
