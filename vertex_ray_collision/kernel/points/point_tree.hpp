// The bounding volume hierarchy of a cloud: eight axis-aligned boxes a node, eight points a leaf,
// in single precision. It is quick to build, since every frame of a sensor needs a new one.
#pragma once

#include <vector>

#include "../shape/box_fit.hpp"
#include "../shape/tree.hpp"

namespace vrc {

struct PointNode {
  Lanes3 center, half;  // of the boxes around the points, without the balls' radius
  Child child[kWidth];
};

// Lanes that are not in use repeat the last point.
struct PointLeaf {
  PointLeaf() {}  // leaves the lanes as they are, since all get set

  void set(uint32_t lane, uint32_t row, const Vec3& place, FloatBox& bounds) {
    const Float4 single = to_float4(place);
    index[lane] = row;
    point.x.lane[lane] = single[0];
    point.y.lane[lane] = single[1];
    point.z.lane[lane] = single[2];
    bounds.add(single, single);
  }

  Lanes3 point;
  uint32_t index[kWidth];
};

// Points that come in runs of up to eight which lie close together. Only the runs need sorting.
struct ReadyLeaves {
  std::vector<Vec3> points;
  std::vector<PointLeaf> leaves;
  std::vector<FloatBox> boxes;
  std::vector<uint8_t> counts;  // of the lanes in use
};

// Balls of one radius. nodes[0] has one lane in use, the box around everything, unless there are no
// points. The depth is bounded when building, so traversals may recurse.
struct PointTree {
  PointTree(std::vector<Vec3> centers, double ball_radius);
  PointTree(ReadyLeaves ready, double ball_radius);

  size_t bytes() const;

  std::vector<Vec3> points;  // in the shape's frame, in the order given
  double radius;
  std::vector<PointNode> nodes;
  std::vector<PointLeaf> leaves;
};

}  // namespace vrc
