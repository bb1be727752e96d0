// Meshes for Python.
#pragma once

#include "../shape/weld.hpp"
#include "common.hpp"

namespace vrc::bind {

// Returns the shape, and the distinct vertices and the faces that it was built from.
py::tuple make_shape(const py::buffer& vertex_array, const py::buffer& face_array,
                     std::optional<bool> solid) {
  auto vertices = copy_of<Vec3, double>(vertex_array);
  auto faces = copy_of<Face, uint32_t>(face_array);
  const auto shape = without_gil([&] {
    require(!faces.empty() && faces.size() < kMostItems, "a mesh has no faces, or too many");
    for (const Face& face : faces)
      for (uint32_t v : face)
        require(v < vertices.size() && sum(abs(vertices[v])) < 1e12, "a face has a bad vertex");
    weld(vertices, faces);
    Solidity solidity = Solidity::kDetect;
    if (solid) solidity = *solid ? Solidity::kSolid : Solidity::kSurface;
    auto built = std::make_shared<Shape>(vertices, faces, solidity);
    find_cavities(*built);
    find_enclosure(*built);
    find_convexity(*built);
    return built;
  });
  return py::make_tuple(shape, bytes_of(vertices), bytes_of(faces));
}

void bind_shapes(py::module_& module) {
  py::class_<Shape, std::shared_ptr<Shape>>(module, "Shape")
      .def_readonly("solid", &Shape::solid)
      .def_property_readonly("nbytes", &Shape::bytes)
      .def("rays", [](const Shape& shape, const RayOptionsRow& row) {
        return bytes_of(without_gil([&] { return queries().rays(shape, to_ray_options(row)); }));
      });
  module.def("make_shape", make_shape);
}

}  // namespace vrc::bind
