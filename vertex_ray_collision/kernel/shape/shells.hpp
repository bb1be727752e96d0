// Splits a mesh into shells and decides which of them bound material by themselves.
#pragma once

#include <vector>

#include "holes.hpp"

namespace vrc {

enum class Solidity { kDetect, kSolid, kSurface };

enum class ShellKind {
  kClosed,     // as given or by lids, and with one winding
  kOpen,       // a bin or a tube whose mouth nothing covers
  kSlender,    // the same, and too narrow for the flood fill
  kUndecided,  // a sheet, an inner wall or a tangle: it may enclose something with the others
};

struct Shell {
  ShellKind kind = ShellKind::kUndecided;
  int weight = 0;     // of a closed one: 1 with material inside, -1 for a cavity
  double volume = 0;  // signed as the file winds it; 0 when the file has no clear winding
  Box bounds;
};

struct FaceRole {
  uint32_t shell : 28;
  uint32_t counted : 1;  // its shell is closed, and it is no repeat
  uint32_t flipped : 1;  // relative to the rest of its shell
  uint32_t repeat : 1;   // of an earlier face, or collapsed; it has no shell
  uint32_t loose : 1;    // its shell is not closed as given
};

// The largest opening of a shell that stands open.
struct Mouth {
  uint32_t shell;
  Vec3 center, normal;
  Outline outline;
};

struct Shells {
  std::vector<Shell> list;
  std::vector<FaceRole> roles;  // per face
  std::vector<Mouth> mouths;
  bool watertight = true;
  bool complete = true;  // nothing is enclosed but by single shells
};

// Appends to `faces` the lids that close flaws. Finds no cavities and no covers: they need the tree
// (see cavities.cpp and enclosure.cpp).
Shells find_shells(const std::vector<Vec3>& vertices, std::vector<Face>& faces, Solidity solidity,
                   double size);

}  // namespace vrc
