// Clouds, as shapes.
#pragma once

#include "common.hpp"

namespace vrc::bind {

// The shape, the points that it was built from, and their bounds.
py::tuple cloud_tuple(const std::shared_ptr<Shape>& shape, const std::vector<Vec3>& points) {
  const std::vector<Vec3> bounds{shape->mesh_bounds.low, shape->mesh_bounds.high};
  return py::make_tuple(shape, bytes_of(points), bytes_of(bounds));
}

py::tuple make_cloud(const py::buffer& point_array, double radius) {
  auto points = copy_of<Vec3, double>(point_array);
  const auto shape = without_gil([&] {
    const auto is_missing = [](const Vec3& p) {
      return !std::isfinite(p.x) || !std::isfinite(p.y) || !std::isfinite(p.z);
    };
    points.erase(std::remove_if(points.begin(), points.end(), is_missing), points.end());
    require(points.size() < 1u << 26 && radius >= 0 && radius <= 1e9, "bad cloud size or radius");
    for (const Vec3& point : points)
      require(largest(abs(point)) <= 1e9, "a point is over 1e+09 m away; check the units");
    return std::make_shared<Shape>(points, radius);
  });
  return cloud_tuple(shape, points);
}

void bind_clouds(py::module_& module) { module.def("make_cloud", make_cloud); }

}  // namespace vrc::bind
