// A mesh's vertices in blocks of eight neighbours, for their rays and the support function.
#pragma once

#include <vector>

#include "../lanes.hpp"

namespace vrc {

// Spare lanes of the last block repeat its last vertex.
struct VertexBlock {
  Lanes3 position;
  uint32_t vertex[kWidth];
};

// The balls around eight blocks.
struct BlockBalls {
  Lanes3 center;
  Lanes radius;
};

struct VertexBlocks {
  std::vector<VertexBlock> blocks;
  std::vector<BlockBalls> balls;
};

// No vertex may be farther than `half` from the origin along an axis.
VertexBlocks group_vertices(const std::vector<Vec3>& vertices, const Vec3& half);

}  // namespace vrc
