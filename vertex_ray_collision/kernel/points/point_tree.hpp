// The bounding volume hierarchy of a cloud: eight axis-aligned boxes a node, eight points a leaf,
// in single precision. It is quick to build, since every frame of a sensor needs a new one.
#pragma once

#include <vector>

#include "../shape/tree.hpp"

namespace vrc {

struct PointNode {
  Lanes3 center, half;  // of the boxes around the points, without the balls' radius
  Child child[kWidth];
};

// Lanes that are not in use repeat the last point.
struct PointLeaf {
  Lanes3 point;
  uint32_t index[kWidth];
};

// Balls of one radius. nodes[0] has one lane in use, the box around everything, unless there are no
// points. The depth is bounded when building, so traversals may recurse.
struct PointTree {
  // If the points come in runs that lie close together, `cluster_ends` may say where each run ends.
  // Then only the runs need sorting.
  PointTree(std::vector<Vec3> centers, double ball_radius,
            const std::vector<uint32_t>& cluster_ends);

  size_t bytes() const;

  std::vector<Vec3> points;  // in the shape's frame, in the order given
  double radius;
  std::vector<PointNode> nodes;
  std::vector<PointLeaf> leaves;
};

}  // namespace vrc
