// The support function of a mesh: its vertex that lies farthest along a direction.
#pragma once

#include "simd.hpp"

namespace vrc::VRC_ISA {

// The work grows with the vertices, so a larger mesh is better searched by its tree.
inline bool has_quick_support(const Shape& shape) {
  constexpr size_t kMostVertices = 16384;
  return !shape.cloud && shape.vertices.size() <= kMostVertices;
}

// Single precision rules vertices out; what is left is decided in double precision.
class SupportSearch {
 public:
  SupportSearch(const Shape& mesh, const Vec3& direction)
      : mesh_(mesh),
        blocks_(mesh.vertex_blocks.blocks),
        direction_(direction),
        along_(broadcast(direction)),
        slack_(float(kFloatSlack * mesh.radius)) {}

  const Vec3& run() {
    if (blocks_.size() <= kFewBlocks)
      search_all();
    else
      search_by_balls();
    return mesh_.vertices[best_];
  }

 private:
  static constexpr size_t kFewBlocks = 24;

  Float8 heights(size_t block) const { return dot(along_, load(blocks_[block].position)); }

  void offer(size_t block, int lane) {
    const uint32_t vertex = blocks_[block].vertex[lane];
    const double height = dot(direction_, mesh_.vertices[vertex]);
    best_ = height > height_ ? vertex : best_;
    height_ = max(height, height_);
  }

  void search_all() {
    Float8 top = heights(0);
    for (size_t block = 1; block < blocks_.size(); ++block) top = max(top, heights(block));
    const Float8 floor = largest_lane(top) - slack_;
    // One mask for eight blocks spares a branch for each.
    for (size_t first = 0; first < blocks_.size(); first += kWidth) {
      uint64_t high = 0;
      for (size_t i = 0; i < std::min<size_t>(kWidth, blocks_.size() - first); ++i)
        high |= uint64_t{within(floor, heights(first + i))} << kWidth * i;
      for (; high; high &= high - 1) {
        const int bit = __builtin_ctzll(high);
        offer(first + size_t(bit / kWidth), bit % kWidth);
      }
    }
  }

  void search_by_balls() {
    const std::vector<BlockBalls>& balls = mesh_.vertex_blocks.balls;
    float floor = largest_lane(heights(likeliest_block())) - slack_;
    for (size_t group = 0; group < balls.size(); ++group) {
      const Float8 tops = dot(along_, load(balls[group].center)) + balls[group].radius;
      for (unsigned lanes = within(floor, tops); lanes;) {
        const size_t block = block_at(group, pop_lane(lanes));
        for (unsigned high = within(floor, heights(block)); high;) {
          offer(block, pop_lane(high));
          floor = std::max(floor, float(height_) - slack_);
        }
      }
    }
  }

  // The block whose centre is highest.
  size_t likeliest_block() const {
    const std::vector<BlockBalls>& balls = mesh_.vertex_blocks.balls;
    Float8 top = -kHugeFloat, top_group = 0.f, group = 0.f;
    for (const BlockBalls& eight : balls) {
      const Float8 height = dot(along_, load(eight.center));
      top_group = if_less(top, height, group, top_group);
      top = max(top, height);
      group = group + 1.f;
    }
    Lanes groups;
    top_group.store(groups);
    unsigned highest = within(largest_lane(top), top);
    const int lane = pop_lane(highest);
    return block_at(size_t(groups.lane[lane]), lane);
  }

  // A spare lane of the last group stands for the last block.
  size_t block_at(size_t group, int lane) const {
    return std::min(group * kWidth + size_t(lane), blocks_.size() - 1);
  }

  const Shape& mesh_;
  const std::vector<VertexBlock>& blocks_;
  const Vec3 direction_;
  const Vec8 along_;
  const float slack_;
  uint32_t best_ = 0;
  double height_ = -kInfinity;
};

// The direction has unit length, and is in the mesh's own frame.
[[gnu::flatten]] inline Vec3 farthest_vertex(const Shape& mesh, const Vec3& direction) {
  if (mesh.form != Form::kBox) return SupportSearch(mesh, direction).run();
  return {std::copysign(mesh.half.x, direction.x), std::copysign(mesh.half.y, direction.y),
          std::copysign(mesh.half.z, direction.z)};
}

}  // namespace vrc::VRC_ISA
