// The support function of a mesh: its vertex that lies farthest along a direction.
#pragma once

#include "vec4.hpp"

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

template <class Number>
struct QuadrantPoint {
  Number x, y, height;
};

template <class Number>
inline QuadrantPoint<Number> farthest_of(const Quadrant<Number>& points, Number x, Number y) {
  QuadrantPoint<Number> best{points.x[0], points.y[0], points.x[0] * x + points.y[0] * y};
  for (int i = 1; i < points.count; ++i) {
    const Number height = points.x[i] * x + points.y[i] * y;
    best.x = if_less(best.height, height, points.x[i], best.x);
    best.y = if_less(best.height, height, points.y[i], best.y);
    best.height = max(height, best.height);
  }
  return best;
}

// The same point of the outline is the farthest in each of its copies.
template <class Vec>
inline Vec farthest_of(const Lathe<typename Vec::Scalar>& lathe, const Vec& direction) {
  using std::abs, std::copysign;
  const auto point = farthest_of(lathe.outline, abs(direction.x), abs(direction.y));
  const auto copy = farthest_of(lathe.profile, point.height, abs(direction.z));
  return {copysign(point.x * copy.x, direction.x), copysign(point.y * copy.x, direction.y),
          copysign(copy.y, direction.z)};
}

// The direction has unit length, and is in the mesh's own frame.
[[gnu::flatten]] inline Vec3 farthest_vertex(const Shape& mesh, const Vec3& direction) {
  return mesh.lathe ? farthest_of(*mesh.lathe, direction) : SupportSearch(mesh, direction).run();
}

}  // namespace vrc::VRC_ISA
