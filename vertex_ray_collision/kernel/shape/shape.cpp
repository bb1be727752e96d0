#include "shape.hpp"

#include "box_fit.hpp"
#include "disjoint_sets.hpp"

namespace vrc {
namespace {

std::vector<Component> find_components(const std::vector<Vec3>& vertices,
                                       const std::vector<Face>& faces) {
  DisjointSets connected(vertices.size());
  for (const Face& face : faces) {
    connected.join(face[0], face[1]);
    connected.join(face[0], face[2]);
  }
  std::vector<Component> components;
  std::vector<int> component_of(vertices.size(), -1);
  for (uint32_t v = 0; v < vertices.size(); ++v) {
    int& index = component_of[connected.root(v)];
    if (index < 0) {
      index = int(components.size());
      components.push_back({v, v, v, v, v, v});
    }
    Component& component = components[index];
    for (int axis = 0; axis < 3; ++axis) {
      if (vertices[v][axis] < vertices[component[2 * axis]][axis]) component[2 * axis] = v;
      if (vertices[v][axis] > vertices[component[2 * axis + 1]][axis]) component[2 * axis + 1] = v;
    }
  }
  return components;
}

void set_cloud_bounds(Shape& shape, const Box& points, double farthest_squared, double ball) {
  const Vec3 center = points.center();
  shape.mesh_from_shape.origin = center;
  shape.half = max(points.high - center, center - points.low) + Vec3{1, 1, 1} * ball;
  shape.mesh_bounds = {center - shape.half, center + shape.half};
  shape.radius = std::sqrt(farthest_squared) + ball;
}

template <class T>
size_t capacity_bytes(const std::vector<T>& items) {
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
  std::vector<BuildTriangle> triangles;
  fill_triangles(vertices, faces, triangles);
  const Transform frame = fit_box(triangles.data(), triangles.data() + triangles.size()).pose;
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
  lathe = find_lathe(vertices);
  components = find_components(vertices, faces);
  shells = find_shells(vertices, faces, solidity, 2 * radius);
  faces.shrink_to_fit();
  shells.roles.shrink_to_fit();
  solid = std::any_of(shells.list.begin(), shells.list.end(),
                      [](const Shell& shell) { return shell.weight > 0; });
  fill_triangles(vertices, faces, triangles);
  tree = build_tree(std::move(triangles));
}

Shape::Shape(std::vector<Vec3> points, double ball_radius) : mesh_face_count(0), solid(false) {
  Box bounds;
  for (const Vec3& point : points) bounds.add(point);
  if (points.empty()) bounds.add({});
  const Vec3 center = bounds.center();
  double farthest_squared = 0;
  for (Vec3& point : points) {
    point = point - center;
    farthest_squared = std::max(farthest_squared, dot(point, point));
  }
  set_cloud_bounds(*this, bounds, farthest_squared, ball_radius);
  cloud.emplace(std::move(points), ball_radius);
}

Shape::Shape(ReadyLeaves leaves, double ball_radius, const Box& bounds)
    : mesh_face_count(0), solid(false) {
  float farthest_squared = 0;
  for (const FloatBox& box : leaves.boxes) {
    const Float4 corner = box.high > -box.low ? box.high : -box.low, squares = corner * corner;
    farthest_squared = std::max(farthest_squared, squares[0] + squares[1] + squares[2]);
  }
  set_cloud_bounds(*this, bounds, farthest_squared * (1 + kFloatSlack), ball_radius);
  cloud.emplace(std::move(leaves), ball_radius);
}

size_t Shape::bytes() const {
  return sizeof(Shape) + capacity_bytes(vertices) + capacity_bytes(vertex_blocks.blocks) +
         capacity_bytes(vertex_blocks.balls) + capacity_bytes(faces) + capacity_bytes(components) +
         capacity_bytes(shells.list) + capacity_bytes(shells.roles) + capacity_bytes(tree.nodes) +
         capacity_bytes(tree.leaves) + (enclosure ? enclosure->fill.bytes() : 0) +
         (cloud ? cloud->bytes() : 0);
}

}  // namespace vrc
