// The bounding volume hierarchy of one mesh: eight oriented boxes a node, eight triangles a leaf,
// in single precision.
#pragma once

#include <vector>

#include "../lanes.hpp"

namespace vrc {

struct Boxes {
  Lanes3 center, axis[3], half;

  void set(int lane, const OrientedBox& box) {
    center.set(lane, box.pose.origin);
    half.set(lane, box.half);
    axis[0].set(lane, box.pose.rotation.x);
    axis[1].set(lane, box.pose.rotation.y);
    axis[2].set(lane, box.pose.rotation.z);
  }
};

// A node's or a leaf's index, which of the two it is, and how many of its lanes are in use.
struct Child {
  uint32_t index : 27, is_leaf : 1, count : 4;

  unsigned lanes() const { return (1u << count) - 1; }
};

struct Node {
  Boxes boxes;
  Lanes size;  // of each box; a traversal opens the larger of two
  Child child[kWidth];
};

struct Leaf {
  Lanes3 corner[3];
  uint32_t face[kWidth];
};

// nodes[0] has one lane in use, the box around everything. The depth is bounded when building,
// so traversals may recurse.
struct Tree {
  std::vector<Node> nodes;
  std::vector<Leaf> leaves;
};

struct BuildTriangle;
Tree build_tree(std::vector<BuildTriangle> triangles);

}  // namespace vrc
