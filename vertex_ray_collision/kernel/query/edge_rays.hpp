// The rays along a mesh's edges.
#pragma once

#include "raycast.hpp"

namespace vrc::VRC_ISA {

// Gathers the edges, as (low << 32 | high), of the faces of `shape` that may touch `box`.
inline void edges_near(const Shape& shape, Child child, const Box8& box, float slack,
                       std::vector<uint64_t>& edges) {
  if (!child.is_leaf) {
    const Node& node = shape.tree.nodes[child.index];
    for (unsigned lanes = child.lanes() & within(box_gap<false>(Box8(node.boxes), box), slack);
         lanes;)
      edges_near(shape, node.child[pop_lane(lanes)], box, slack, edges);
    return;
  }
  for (unsigned lanes = child.lanes(); lanes;) {
    const uint32_t f = shape.tree.leaves[child.index].face[pop_lane(lanes)];
    for (int i = 0; i < 3 && f < shape.mesh_face_count; ++i) {
      const uint64_t u = shape.faces[f][i], v = shape.faces[f][(i + 1) % 3];
      if (u != v) edges.push_back(std::min(u, v) << 32 | std::max(u, v));
    }
  }
}

// Calls on_hit(ray, crossing), in `to`'s frame, for each edge of `from` that meets `to`.
template <class OnHit>
inline void cast_edges(const Shape& from, const Shape& to, const Transform& to_from_from,
                       OnHit on_hit) {
  const Transform8 move(to_from_from.inverse());
  Box8 box(to.tree.nodes[0].boxes, 0);
  box.center = move * box.center;
  for (Vec8& axis : box.axis) axis = move.rotate(axis);
  const double slack = float_slack(from, to, to_from_from);
  std::vector<uint64_t> edges;
  edges_near(from, from.tree.nodes[0].child[0], box, float(slack + kTouch), edges);
  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  for (const uint64_t edge : edges) {
    const Vec3 start = to_from_from * from.vertices[edge >> 32];
    const Vec3 way = to_from_from * from.vertices[uint32_t(edge)] - start;
    if (norm(way) < kRaySlack) continue;
    const Ray ray{start, unit(way), norm(way)};
    if (const auto crossing = cast(to, ray)) on_hit(ray, *crossing);
  }
}

}  // namespace vrc::VRC_ISA
