// A sensor's update for Python.
#pragma once

#include "common.hpp"

namespace vrc::bind {

// The points are read in place, for as long as `points` lives.
SensorFrame frame_of(const py::buffer_info& points, const py::buffer& pose) {
  const bool single = points.format == "f";
  require((single || points.format == "d") && points.ndim >= 2 && points.shape.back() == 3 &&
              size_t(points.size) < 3 * kMostItems && PyBuffer_IsContiguous(points.view(), 'C'),
          "the kernel was given an array of the wrong type or shape");
  return {single ? static_cast<const float*>(points.ptr) : nullptr,
          single ? nullptr : static_cast<const double*>(points.ptr),
          size_t(points.size / 3),
          points.ndim == 3 ? size_t(points.shape[1]) : 0,
          transform_of(pose),
          true,
          0,
          {}};
}

using BallRow = std::array<double, 4>;
using TolerancesRow =
    std::tuple<double, double, double, double, double, std::vector<std::pair<uint32_t, double>>>;

Ball to_ball(const BallRow& row) { return {{row[0], row[1], row[2]}, row[3]}; }

std::shared_ptr<VoxelMemory> take_frame(const World& world, const py::buffer& point_array,
                                        const py::buffer& pose, bool origin_known, double elapsed,
                                        const std::vector<uint32_t>& new_bodies,
                                        const TolerancesRow& tolerances, const BallRow& lasting,
                                        const py::buffer& put_down, const SensorOptions& options,
                                        const VoxelMemory& before) {
  const py::buffer_info points = point_array.request();
  const auto& [pixel, fringe, depth, flush, thickness, surfaces] = tolerances;
  require(fringe >= 0 && fringe <= 1e4 && flush >= 0, "bad tolerances");
  SensorFrame frame = frame_of(points, pose);
  frame.origin_known = origin_known;
  frame.elapsed = elapsed;
  frame.new_bodies = new_bodies;
  frame.tolerances = {pixel, fringe, depth, flush, thickness, surfaces};
  frame.lasting = to_ball(lasting);
  frame.put_down = copy_of<Vec3, double>(put_down);
  return without_gil([&] {
    return std::make_shared<VoxelMemory>(queries().take_frame(world, frame, options, before));
  });
}

py::bytes trace_rays(const World& world, const py::buffer& point_array, const py::buffer& pose,
                     const SensorOptions& options) {
  const py::buffer_info points = point_array.request();
  const SensorFrame frame = frame_of(points, pose);
  return bytes_of(without_gil([&] { return queries().trace_rays(world, frame, options); }));
}

std::shared_ptr<Shadow> cast_shadow(const World& world, const VoxelMemory& memory,
                                    const std::vector<View>& views, double length,
                                    const BallRow& reach, const std::vector<uint32_t>& touching,
                                    const Shadow& before) {
  const double cell = kShadowCell * memory.grid.voxel();
  require(length >= 0 && length <= 1e4 * cell, "bad shadow options");
  const ShadowOptions options{length, cell, to_ball(reach), touching};
  return without_gil([&] {
    return std::make_shared<Shadow>(queries().cast_shadow(world, memory, views, options, before));
  });
}

py::bytes seen_past(const Shape& cloud, const View& view) {
  return bytes_of(without_gil([&] { return queries().seen_past(as_cloud(cloud), view); }));
}

py::bytes arrivals(const Shape& cloud, const View& earlier, const View& latest, double width) {
  return bytes_of(
      without_gil([&] { return queries().arrivals(as_cloud(cloud), earlier, latest, width); }));
}

SensorOptions make_sensor_options(double voxel, double self_filter, double memory,
                                  uint16_t min_points, double min_range, double max_range,
                                  size_t most_remembered) {
  require(voxel >= 1e-4 && voxel <= 1e3 && self_filter >= 0 && min_points > 0,
          "bad sensor options");
  return {voxel, self_filter, memory, min_points, min_range, max_range, most_remembered};
}

void bind_sensors(py::module_& module) {
  module.attr("HALF_DIAGONAL") = kHalfDiagonal;
  module.attr("SHADOW_CELL") = kShadowCell;
  py::class_<SensorOptions>(module, "SensorOptions").def(py::init(&make_sensor_options));
  py::class_<View>(module, "View");
  py::class_<VoxelMemory, std::shared_ptr<VoxelMemory>>(module, "VoxelMemory")
      .def(py::init<>())
      .def_readonly("cloud", &VoxelMemory::cloud)
      .def_readonly("horizon", &VoxelMemory::horizon)
      .def_property_readonly("view", [](const VoxelMemory& memory) { return memory.view; });
  py::class_<Shadow, std::shared_ptr<Shadow>>(module, "Shadow")
      .def(py::init<>())
      .def_readonly("cloud", &Shadow::cloud);
  module.def("trace_rays", trace_rays);
  module.def("seen_past", seen_past);
  module.def("arrivals", arrivals);
  module.def("cast_shadow", cast_shadow);
  module.def("take_frame", take_frame);
}

}  // namespace vrc::bind
