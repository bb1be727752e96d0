#include "vertex_blocks.hpp"

#include "../large_vector.hpp"
#include "../morton.hpp"

namespace vrc {
namespace {

constexpr int kRun = kWidth * kWidth;  // the vertices that are regrouped together

std::vector<MortonKey> along_curve(const std::vector<Vec3>& vertices, const Vec3& half) {
  const double scale = (kMortonCells - 1) / (2 * largest(half) + kTouch);
  auto order = large_vector<MortonKey>(vertices.size());
  for (uint32_t v = 0; v < vertices.size(); ++v) {
    const Vec3 cell = (vertices[v] + half) * scale;
    order[v].index = v;
    for (int axis = 0; axis < 3; ++axis) order[v].code |= spread_bits(uint32_t(cell[axis])) << axis;
  }
  sort_by_code(order.data(), order.data() + order.size());
  return order;
}

// Halves a run across its longest side, down to blocks. The curve jumps, and a block across a jump
// would have a large ball.
void tighten(MortonKey* begin, MortonKey* end, const std::vector<Vec3>& vertices) {
  const auto count = int(end - begin);
  if (count <= kWidth) return;
  Box bounds;
  for (const MortonKey* item = begin; item != end; ++item) bounds.add(vertices[item->index]);
  const Vec3 half = bounds.half();
  const int axis = half.x == largest(half) ? 0 : half.y >= half.z ? 1 : 2;
  // Ranks are counted, since a sort would mispredict most of its branches.
  const double scale = (1 << 20) / (largest(half) + kTouch);
  int places[kRun];
  MortonKey run[kRun];
  for (int i = 0; i < count; ++i) {
    run[i] = begin[i];
    places[i] = int((vertices[run[i].index][axis] - bounds.low[axis]) * scale) * kRun + i;
  }
  for (int i = 0; i < count; ++i) {
    int rank = 0;
    for (int j = 0; j < count; ++j) rank += places[j] < places[i];
    begin[rank] = run[i];
  }
  MortonKey* middle = begin + (count + kWidth - 1) / kWidth / 2 * kWidth;
  tighten(begin, middle, vertices);
  tighten(middle, end, vertices);
}

}  // namespace

VertexBlocks group_vertices(const std::vector<Vec3>& vertices, const Vec3& half) {
  std::vector<MortonKey> order = along_curve(vertices, half);
  for (size_t first = 0; first < order.size(); first += kRun)
    tighten(order.data() + first, order.data() + std::min(first + kRun, order.size()), vertices);
  const size_t count = (vertices.size() + kWidth - 1) / kWidth;
  VertexBlocks grouped{large_vector<VertexBlock>(count),
                       large_vector<BlockBalls>((count + kWidth - 1) / kWidth)};
  for (size_t b = 0; b < count; ++b) {
    VertexBlock& block = grouped.blocks[b];
    Box bounds;
    for (int lane = 0; lane < kWidth; ++lane) {
      const uint32_t v = order[std::min(b * kWidth + size_t(lane), order.size() - 1)].index;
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
