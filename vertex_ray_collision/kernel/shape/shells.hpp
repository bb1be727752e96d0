// Splits a mesh into shells and decides which of them bound material.
#pragma once

#include <vector>

#include "../math.hpp"

namespace vrc {

enum class Solidity { kDetect, kSolid, kSurface };

struct Shell {
  int weight = 0;  // 1: material inside; -1: a cavity; 0: only a surface
  // If so, a point is inside when a ray's signed crossings do not cancel; else, when they are odd.
  bool oriented = true;
  double volume = 0;  // signed as the file winds it; 0 when the file has no clear winding
  Box bounds;
};

struct FaceRole {
  uint32_t shell : 29;
  uint32_t counted : 1;    // by containment rays; repeats and surfaces are not
  uint32_t flipped : 1;    // relative to the rest of its shell
  uint32_t touchable : 1;  // all but the lids that cancel an inner wall
};

struct Shells {
  std::vector<Shell> list;
  std::vector<FaceRole> roles;  // per face
  bool watertight = true;
};

// Appends to `faces` the lids that close the holes of solid shells. Finds no cavities: they need
// the tree (see cavities.cpp).
Shells find_shells(const std::vector<Vec3>& vertices, std::vector<Face>& faces, Solidity solidity,
                   double size);

}  // namespace vrc
