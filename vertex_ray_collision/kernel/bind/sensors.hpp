// A sensor's update for Python.
#pragma once

#include "common.hpp"

namespace vrc::bind {

// The points are read in place.
std::shared_ptr<VoxelMemory> take_frame(const World& world, const py::buffer& point_array,
                                        const py::buffer& pose, bool origin_known, double elapsed,
                                        const std::vector<uint32_t>& new_bodies,
                                        const SensorOptions& options, const VoxelMemory& before) {
  const py::buffer_info points = point_array.request();
  const bool single = points.format == "f";
  require((single || points.format == "d") && points.ndim >= 2 && points.shape.back() == 3 &&
              size_t(points.size) < 3 * kMostItems && PyBuffer_IsContiguous(points.view(), 'C'),
          "the kernel was given an array of the wrong type or shape");
  const SensorFrame frame{single ? static_cast<const float*>(points.ptr) : nullptr,
                          single ? nullptr : static_cast<const double*>(points.ptr),
                          size_t(points.size / 3),
                          points.ndim == 3 ? size_t(points.shape[1]) : 0,
                          transform_of(pose),
                          origin_known,
                          elapsed,
                          new_bodies};

  return without_gil([&] {
    return std::make_shared<VoxelMemory>(queries().take_frame(world, frame, options, before));
  });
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
  py::class_<SensorOptions>(module, "SensorOptions").def(py::init(&make_sensor_options));
  py::class_<VoxelMemory, std::shared_ptr<VoxelMemory>>(module, "VoxelMemory")
      .def(py::init<>())
      .def_readonly("cloud", &VoxelMemory::cloud)
      .def_readonly("horizon", &VoxelMemory::horizon);
  module.def("take_frame", take_frame);
}

}  // namespace vrc::bind
