// What all bindings share. Python words the errors that users see; the checks in this folder keep
// every index in range whatever is passed.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "../query/queries.hpp"
#include "buffers.hpp"

namespace vrc::bind {

using WorldClass = py::class_<World, std::shared_ptr<World>>;

constexpr double kLargestJointValue = 1e9;
// So many faces or points keep every index within the bits that a tree has for it.
constexpr size_t kMostItems = size_t{1} << 26;

void require(bool condition, const char* message) {
  if (!condition) throw InputError(message);
}

const Shape& as_cloud(const Shape& shape) {
  require(bool(shape.cloud), "the shape is no cloud");
  return shape;
}

template <class Work>
auto without_gil(Work work) {
  const py::gil_scoped_release release;
  return work();
}

using RayOptionsRow = std::tuple<int, bool, size_t, double, bool>;

RayOptions to_ray_options(const RayOptionsRow& row) {
  const auto& [method, from_origin, stride, tolerance, both_ways] = row;
  require(method >= 0 && method <= 2 && stride > 0 && tolerance >= 0, "bad ray options");
  return {Method(method), from_origin, stride, tolerance, both_ways};
}

// `rows` configurations; or none, which stands for the world's own poses.
class JointValues {
 public:
  JointValues(const Chain& chain, const py::handle& array, size_t rows = 1)
      : given_(!array.is_none()) {
    if (!given_) return;
    values_ = copy_of<double>(array);
    require(values_.size() == rows * chain.variable_count, "the joint values do not fit the robot");
    for (double value : values_)
      require(std::abs(value) <= kLargestJointValue,
              "a joint value is NaN, infinite or beyond 1e9; give radians and metres");
    if (values_.empty()) values_.push_back(0);  // so that data() is not null
  }
  const double* data() const { return given_ ? values_.data() : nullptr; }

 private:
  bool given_;
  std::vector<double> values_;
};

}  // namespace vrc::bind
