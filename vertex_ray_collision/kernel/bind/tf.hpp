// Reading TF messages for Python.
#pragma once

#include "../tf_reader.hpp"
#include "common.hpp"

namespace vrc::bind {

// Returns the names' numbers, the stamps, the values, and how far the values are from being poses:
// the sum of their magnitudes, and the largest error in a quaternion's squared norm.
py::tuple read_tf(TfReader& reader, const py::bytes& message, bool sort) {
  const size_t size = size_t(PyBytes_GET_SIZE(message.ptr()));
  std::vector<TfRow> rows = reader.read({PyBytes_AS_STRING(message.ptr()), size});
  const auto by_child = [](const TfRow& a, const TfRow& b) { return a.child < b.child; };
  if (sort && !std::is_sorted(rows.begin(), rows.end(), by_child))
    std::stable_sort(rows.begin(), rows.end(), by_child);

  std::vector<std::array<uint32_t, 2>> frames(rows.size());
  std::vector<std::array<double, 7>> values(rows.size());
  py::list stamps(rows.size());
  py::int_ stamp;  // equal stamps share one object
  double magnitude = 0, norm_error = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const TfRow& row = rows[i];
    frames[i] = {row.parent, row.child};
    values[i] = row.values;
    if (i == 0 || row.stamp != rows[i - 1].stamp) stamp = py::int_(row.stamp);
    PyList_SET_ITEM(stamps.ptr(), Py_ssize_t(i), stamp.inc_ref().ptr());
    double squared_norm = 0;
    for (double value : row.values) magnitude += std::abs(value);
    for (size_t k = 3; k < 7; ++k) squared_norm += row.values[k] * row.values[k];
    norm_error = std::max(norm_error, std::abs(squared_norm - 1));
  }
  return py::make_tuple(bytes_of(frames), stamps, bytes_of(values), magnitude, norm_error);
}

py::list names_from(const TfReader& reader, size_t first) {
  py::list names;
  for (size_t i = first; i < reader.names().size(); ++i) names.append(py::bytes(reader.names()[i]));
  return names;
}

void bind_tf(py::module_& module) {
  py::class_<TfReader>(module, "TfReader")
      .def(py::init<>())
      .def("read", read_tf)
      .def("names_from", names_from);
}

}  // namespace vrc::bind
