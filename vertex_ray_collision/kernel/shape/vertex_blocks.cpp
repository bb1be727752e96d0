#include "vertex_blocks.hpp"

#include <numeric>

#include "../large_vector.hpp"
#include "../morton.hpp"

namespace vrc {
namespace {

struct Keyed {
  uint32_t key, vertex;
};

// A radix sort by the place on a Morton curve.
std::vector<Keyed> along_curve(const std::vector<Vec3>& vertices, const Vec3& half) {
  const double scale = (kMortonCells - 1) / (2 * largest(half) + kTouch);
  auto order = large_vector<Keyed>(vertices.size()), sorted = large_vector<Keyed>(vertices.size());
  for (uint32_t v = 0; v < vertices.size(); ++v) {
    const Vec3 cell = (vertices[v] + half) * scale;
    order[v].vertex = v;
    for (int axis = 0; axis < 3; ++axis) order[v].key |= spread_bits(uint32_t(cell[axis])) << axis;
  }
  for (int shift = 0; shift < 3 * kMortonBits; shift += kMortonBits) {
    uint32_t next[kMortonCells + 1] = {};
    for (const Keyed& item : order) ++next[(item.key >> shift) % kMortonCells + 1];
    std::partial_sum(next, next + kMortonCells, next);
    for (const Keyed& item : order) sorted[next[(item.key >> shift) % kMortonCells]++] = item;
    order.swap(sorted);
  }
  return order;
}

}  // namespace

VertexBlocks group_vertices(const std::vector<Vec3>& vertices, const Vec3& half) {
  const std::vector<Keyed> order = along_curve(vertices, half);
  const size_t count = (vertices.size() + kWidth - 1) / kWidth;
  VertexBlocks grouped{large_vector<VertexBlock>(count),
                       large_vector<BlockBalls>((count + kWidth - 1) / kWidth)};
  for (size_t b = 0; b < count; ++b) {
    VertexBlock& block = grouped.blocks[b];
    Box bounds;
    for (int lane = 0; lane < kWidth; ++lane) {
      const uint32_t v = order[std::min(b * kWidth + size_t(lane), order.size() - 1)].vertex;
      block.vertex[lane] = v;
      block.position.set(lane, vertices[v]);
      bounds.add(vertices[v]);
    }
    double radius = 0;
    for (uint32_t v : block.vertex) radius = std::max(radius, norm(vertices[v] - bounds.center()));
    BlockBalls& balls = grouped.balls[b / kWidth];
    balls.center.set(int(b % kWidth), bounds.center());
    balls.radius.lane[b % kWidth] = float(radius);
  }
  return grouped;
}

}  // namespace vrc
