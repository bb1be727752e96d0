// The holes of a shell: tracing their rims, closing them, and telling a flaw from an opening.
#pragma once

#include <vector>

#include "../math.hpp"

namespace vrc {

struct RimEdge {
  uint32_t from, to;
  bool free;  // no other face meets it; otherwise it is where an inner wall joins
};

struct Hole {
  std::vector<Face> lid;  // wound to continue the shell
  Vec3 area;              // the lid's vector area
  bool free = false;      // some of its rim is
  bool walled = false;    // some of it is not
};

inline Vec3 vector_area(const std::vector<Vec3>& vertices, const Face& f) {
  return cross(vertices[f[1]] - vertices[f[0]], vertices[f[2]] - vertices[f[0]]) * 0.5;
}

// Every vertex must be on an even number of rim edges. Without `directed`, an edge may be walked
// either way.
std::vector<Hole> find_holes(const std::vector<Vec3>& vertices, const std::vector<RimEdge>& rim,
                             bool directed);

// Whether the shell is a sheet or a bin, and not a solid that lacks some triangles: one hole
// covers most of its silhouette, or all of them a large part of its area, or a large one has inner
// walls on its rim, as in a bin with dividers.
bool stands_open(const std::vector<Vec3>& face_areas, const std::vector<Hole>& holes);

}  // namespace vrc
