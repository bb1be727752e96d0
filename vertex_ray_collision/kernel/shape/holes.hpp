// The holes of a shell: tracing their rims and closing them with lids.
#pragma once

#include <vector>

#include "../math.hpp"

namespace vrc {

struct RimEdge {
  uint32_t from, to;
  Vec3 normal;  // of its face, of any length
  bool free;    // no other face meets it; otherwise it is where an inner wall joins
};

struct Hole {
  std::vector<RimEdge> rim;
  std::vector<Face> lid;  // wound to continue the shell
  Vec3 area;              // the lid's vector area
  bool free = false;      // whether some edge of its rim is free
  bool walled = false;    // whether an inner wall joins some edge of it
};

// The shape of a hole.
struct Outline {
  double perimeter = 0;
  double width = 0;  // the hydraulic diameter: a circle's diameter, and twice a slit's width
  double flush = 0;  // the length of rim along which the lid continues its neighbour
  size_t corners = 0;
  bool flat = false;

  bool roundish() const { return width > 0.12 * perimeter; }  // at most six times as long as wide
};

inline Vec3 vector_area(const std::vector<Vec3>& vertices, const Face& f) {
  return cross(vertices[f[1]] - vertices[f[0]], vertices[f[2]] - vertices[f[0]]) * 0.5;
}

// Every vertex must be on an even number of rim edges. Without `directed`, an edge may be walked
// either way.
std::vector<Hole> find_holes(const std::vector<Vec3>& vertices, const std::vector<RimEdge>& rim,
                             bool directed);

Outline outline_of(const std::vector<Vec3>& vertices, const Hole& hole);

// Whether the shell is a sheet, a bin or a tube, and not a solid with flaws (see openings.cpp).
// `volume` is what it would hold with its lids.
bool stands_open(const std::vector<Vec3>& vertices, const std::vector<Vec3>& face_areas,
                 double volume, const std::vector<Hole>& holes);

}  // namespace vrc
