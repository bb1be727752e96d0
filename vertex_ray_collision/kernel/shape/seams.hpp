// Which faces meet at which edges, once cracks, T-junctions and repeated faces are seen through.
#pragma once

#include <vector>

#include "../math.hpp"

namespace vrc {

// Vertices and faces this close, as a share of the mesh's size, are in one place.
constexpr double kCrackWidth = 2e-5;

struct EdgeUse {
  uint32_t low, high, face;
  bool forward;  // the face runs from `low` to `high`
};

struct Seams {
  std::vector<EdgeUse> uses;     // sorted by edge
  std::vector<uint32_t> copies;  // per face: how often it occurs; 0 for a repeat or a collapsed one
  bool watertight = true;        // every edge had exactly two faces as given

  // Calls visit(begin, end) with the uses of each edge.
  template <class Visit>
  void for_each_edge(Visit visit) const {
    for (const EdgeUse *at = uses.data(), *last = at + uses.size(); at != last;) {
      const EdgeUse* end = at + 1;
      while (end != last && end->low == at->low && end->high == at->high) ++end;
      visit(at, end);
      at = end;
    }
  }
};

Seams find_seams(const std::vector<Vec3>& vertices, const std::vector<Face>& faces, double size);

}  // namespace vrc
