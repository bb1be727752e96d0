// Reading TF messages, and reckoning with their transforms, for Python.
#pragma once

#include "../tf_math.hpp"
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
  std::vector<TfValues> values(rows.size());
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

py::bytearray compose_tf(const py::handle& rows, const py::handle& products,
                         const py::handle& wanted) {
  const std::vector<Transform> all =
      multiply(copy_of<TfValues, double>(rows), copy_of<TfProduct, int64_t>(products));
  const std::vector<int64_t> numbers = copy_of<int64_t>(wanted);
  std::vector<Matrix> poses(numbers.size());
  for (size_t i = 0; i < poses.size(); ++i) poses[i] = to_matrix(all.at(size_t(numbers[i])));
  return bytearray_of(poses);
}

py::set kinked_rows(const py::list& samples, double least) {
  py::set kinked;
  std::vector<TfValues> before, start;
  for (const py::handle& sample : samples) {
    std::vector<TfValues> end = copy_of<TfValues, double>(sample);
    for (size_t row = 0; row < before.size(); ++row)
      if (kink(before[row], start.at(row), end.at(row)) > least) kinked.add(row);
    before = std::move(start);
    start = std::move(end);
  }
  return kinked;
}

double largest_turn(const py::handle& from, const py::handle& to, const py::list& skipped) {
  std::vector<Matrix> starts = copy_of<Matrix, double>(from), ends = copy_of<Matrix, double>(to);
  for (const py::handle& row : skipped)
    starts.at(row.cast<size_t>()) = ends.at(row.cast<size_t>()) = to_matrix({});
  double least = 1;
  for (size_t row = 0; row < starts.size(); ++row) {
    const Transform start = to_transform(starts[row]), end = to_transform(ends.at(row));
    least = std::min(least, cosine_between(start.rotation, end.rotation));
  }
  return std::acos(least);
}

void bind_tf(py::module_& module) {
  module.def("compose_tf", compose_tf);
  module.def("kinked_rows", kinked_rows);
  module.def("largest_turn", largest_turn);
  py::class_<TfReader>(module, "TfReader")
      .def(py::init<>())
      .def("read", read_tf)
      .def("names_from", names_from);
}

}  // namespace vrc::bind
