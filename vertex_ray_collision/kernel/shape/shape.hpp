// A mesh or a cloud made ready for queries. Immutable once built, so any number of threads may read
// it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "../points/point_tree.hpp"
#include "enclosure.hpp"
#include "lathe.hpp"
#include "seams.hpp"
#include "shells.hpp"
#include "tree.hpp"
#include "vertex_blocks.hpp"

namespace vrc {

// A connected component, by its outermost vertices along each axis.
using Component = std::array<uint32_t, 6>;

// All coordinates are in the shape's own frame, that of its bounding box. Single precision then
// suffices for the tree even when the mesh's vertices are map coordinates.
struct Shape {
  // The vertices must be distinct and all in use (see weld).
  Shape(std::vector<Vec3> mesh_vertices, std::vector<Face> mesh_faces, Solidity solidity);
  // A cloud of balls around finite points. It has no vertices, faces, components or triangle tree.
  Shape(std::vector<Vec3> points, double ball_radius);
  // The same for points that are given from the middle of their `bounds`.
  Shape(ReadyLeaves leaves, double ball_radius, const Box& bounds);

  std::array<Vec3, 3> triangle(uint32_t f) const {
    return {vertices[faces[f][0]], vertices[faces[f][1]], vertices[faces[f][2]]};
  }
  size_t bytes() const;

  Transform mesh_from_shape;
  Box mesh_bounds;  // in the mesh's frame
  Vec3 half;        // of the bounding box
  double radius;    // about the shape's origin
  Vec3 mean;

  std::vector<Vec3> vertices;
  VertexBlocks vertex_blocks;
  std::optional<Lathe<double>> lathe;
  std::vector<Face> faces;  // the mesh's own, then the lids of its holes
  uint32_t mesh_face_count;
  std::vector<Component> components;
  Shells shells;
  std::optional<Enclosure> enclosure;  // only where the shells are not complete
  bool solid;
  bool is_convex = false;  // known to be so, and solid
  Tree tree;
  std::optional<PointTree> cloud;
};

// Turns each shell that lies wholly inside a solid one, and is wound the other way, into a cavity.
void find_cavities(Shape& shape);
// Adds what open shells enclose together. The cavities must have been found.
void find_enclosure(Shape& shape);
// The cavities and the enclosure must have been found.
void find_convexity(Shape& shape);

}  // namespace vrc
