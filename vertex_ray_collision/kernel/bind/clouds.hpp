// Clouds, as shapes.
#pragma once

#include "common.hpp"

namespace vrc::bind {

// Returns the shape, and the finite points that it was built from.
py::tuple make_cloud(const py::buffer& point_array, double radius) {
  auto points = copy_of<Vec3, double>(point_array);
  const auto shape = without_gil([&] {
    const auto is_missing = [](const Vec3& p) {
      return !std::isfinite(p.x) || !std::isfinite(p.y) || !std::isfinite(p.z);
    };
    points.erase(std::remove_if(points.begin(), points.end(), is_missing), points.end());
    require(points.size() < kMostItems && radius >= 0 && radius <= 1e9, "bad cloud size or radius");
    for (const Vec3& point : points)
      require(largest(abs(point)) <= 1e9, "a point is over 1e+09 m away; check the units");
    return std::make_shared<Shape>(points, radius);
  });
  return py::make_tuple(shape, bytes_of(points));
}

py::bytes cloud_points(const Shape& shape) {
  std::vector<Vec3> points = as_cloud(shape).cloud->points;
  for (Vec3& point : points) point = point + shape.mesh_from_shape.origin;
  return bytes_of(points);
}

py::tuple cloud_size(const Shape& shape) {
  const std::vector<Vec3> bounds{shape.mesh_bounds.low, shape.mesh_bounds.high};
  return py::make_tuple(as_cloud(shape).cloud->points.size(), bytes_of(bounds));
}

void bind_clouds(py::module_& module) {
  module.def("make_cloud", make_cloud);
  module.def("cloud_points", cloud_points);
  module.def("cloud_size", cloud_size);
}

}  // namespace vrc::bind
