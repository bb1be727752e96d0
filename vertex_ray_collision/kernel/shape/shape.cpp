#include "shape.hpp"

#include "box_fit.hpp"
#include "disjoint_sets.hpp"

namespace vrc {
namespace {

std::vector<Part> find_parts(const std::vector<Vec3>& vertices, const std::vector<Face>& faces) {
  DisjointSets connected(vertices.size());
  for (const Face& face : faces) {
    connected.join(face[0], face[1]);
    connected.join(face[0], face[2]);
  }
  std::vector<Part> parts;
  std::vector<int> part_of(vertices.size(), -1);
  for (uint32_t v = 0; v < vertices.size(); ++v) {
    int& index = part_of[connected.root(v)];
    if (index < 0) {
      index = int(parts.size());
      parts.push_back({v, v, v, v, v, v});
    }
    Part& part = parts[index];
    for (int axis = 0; axis < 3; ++axis) {
      if (vertices[v][axis] < vertices[part[2 * axis]][axis]) part[2 * axis] = v;
      if (vertices[v][axis] > vertices[part[2 * axis + 1]][axis]) part[2 * axis + 1] = v;
    }
  }
  return parts;
}

template <class T>
size_t bytes_of(const std::vector<T>& items) {
  return items.capacity() * sizeof(T);
}

}  // namespace

Shape::Shape(std::vector<Vec3> mesh_vertices, std::vector<Face> mesh_faces, Solidity solidity)
    : radius(0),
      vertices(std::move(mesh_vertices)),
      faces(std::move(mesh_faces)),
      mesh_face_count(uint32_t(faces.size())) {
  for (const Vec3& v : vertices) mesh_bounds.add(v);
  for (Vec3& v : vertices) v = v - mesh_bounds.center();
  std::vector<Piece> pieces;
  fill_pieces(vertices, faces, pieces);
  const Transform frame = fit_box(pieces.data(), pieces.data() + pieces.size()).pose;
  mesh_from_shape = {frame.rotation, frame.origin + mesh_bounds.center()};
  for (size_t i = 0; i < vertices.size(); ++i) {
    const Vec3 v = frame.undo(vertices[i]);
    vertices[i] = v;
    half = max(half, abs(v));
    radius = std::max(radius, norm(v));
    mean = mean + v;
  }
  mean = mean * (1.0 / double(vertices.size()));

  vertex_blocks = group_vertices(vertices, half);
  parts = find_parts(vertices, faces);
  shells = find_shells(vertices, faces, solidity, 2 * radius);
  faces.shrink_to_fit();
  shells.roles.shrink_to_fit();
  solid = std::any_of(shells.list.begin(), shells.list.end(),
                      [](const Shell& shell) { return shell.weight > 0; });
  fill_pieces(vertices, faces, pieces);
  tree = build_tree(std::move(pieces));
}

size_t Shape::bytes() const {
  return sizeof(Shape) + bytes_of(vertices) + bytes_of(vertex_blocks.blocks) +
         bytes_of(vertex_blocks.balls) + bytes_of(faces) + bytes_of(parts) + bytes_of(shells.list) +
         bytes_of(shells.roles) + bytes_of(tree.nodes) + bytes_of(tree.leaves) +
         (enclosure ? enclosure->fill.bytes() : 0) + (cloud ? cloud->bytes() : 0);
}

}  // namespace vrc
