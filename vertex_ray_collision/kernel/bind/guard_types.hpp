// The guard's vectors, rows and pairs, as arguments and results. A step passes dozens of them, so
// they cross the border as NumPy arrays rather than as bytes.
#pragma once

#include "../control/near_pairs.hpp"
#include "common.hpp"

namespace vrc::bind {

// An array of float64 or bool, with any strides.
class Strided {
 public:
  Strided(const py::handle& array, int dimensions) {
    if (PyObject_GetBuffer(array.ptr(), &view_, PyBUF_RECORDS_RO) != 0)
      throw py::error_already_set();
    release_.reset(&view_);
    is_bool_ = std::strcmp(view_.format, "?") == 0;
    require(view_.ndim == dimensions && (is_bool_ || std::strchr(view_.format, 'd')),
            "the kernel was given an array of the wrong type or shape");
  }

  size_t size() const { return size_t(view_.shape[0]); }

  // These read along the last axis.
  double at(size_t index, size_t row = 0) const {
    const char* item = static_cast<const char*>(view_.buf) + Py_ssize_t(row) * view_.strides[0] +
                       Py_ssize_t(index) * view_.strides[view_.ndim - 1];
    double value = *item != 0;
    if (!is_bool_) std::memcpy(&value, item, sizeof value);
    return value;
  }
  control::Vector vector(size_t row = 0) const {
    return control::each(size_t(view_.shape[view_.ndim - 1]), [&](size_t i) { return at(i, row); });
  }

 private:
  Py_buffer view_;
  std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release_{nullptr, PyBuffer_Release};
  bool is_bool_;
};

py::handle numpy_empty;  // set when the module is loaded, and never released

// A new array of this shape, with the numbers of equally long rows.
py::handle array_of(const py::object& shape, const control::Vector* rows, size_t count) {
  py::object array = numpy_empty(shape);
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_WRITABLE) != 0) throw py::error_already_set();
  double* out = static_cast<double*>(view.buf);
  for (size_t i = 0; i < count; ++i) out = std::copy(std::begin(rows[i]), std::end(rows[i]), out);
  PyBuffer_Release(&view);
  return array.release();
}

// A name may hold any character, such as a surrogate from a file's name.
constexpr const char* kAnyCharacter = "surrogatepass";

py::object owned(PyObject* result) {
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

std::string to_name(const py::handle& text) {
  return owned(PyUnicode_AsEncodedString(text.ptr(), "utf-8", kAnyCharacter)).cast<std::string>();
}

py::object to_text(const std::string& name) {
  return owned(PyUnicode_DecodeUTF8(name.data(), Py_ssize_t(name.size()), kAnyCharacter));
}

}  // namespace vrc::bind

namespace pybind11::detail {

template <>
struct type_caster<vrc::control::Vector> {
  PYBIND11_TYPE_CASTER(vrc::control::Vector, const_name("Vector"));

  bool load(handle array, bool) {
    value = vrc::bind::Strided(array, 1).vector();
    return true;
  }
  static handle cast(const vrc::control::Vector& vector, return_value_policy, handle) {
    return vrc::bind::array_of(int_(vector.size()), &vector, 1);
  }
};

template <>
struct type_caster<vrc::control::Rows> {
  PYBIND11_TYPE_CASTER(vrc::control::Rows, const_name("Rows"));

  bool load(handle array, bool) {
    const vrc::bind::Strided rows(array, 2);
    for (size_t row = 0; row < rows.size(); ++row) value.push_back(rows.vector(row));
    return true;
  }
  static handle cast(const vrc::control::Rows& rows, return_value_policy, handle) {
    const tuple shape = pybind11::make_tuple(rows.size(), rows.empty() ? 0 : rows[0].size());
    return vrc::bind::array_of(shape, rows.data(), rows.size());
  }
};

template <>
struct type_caster<vrc::control::NamePair> {
  PYBIND11_TYPE_CASTER(vrc::control::NamePair, const_name("NamePair"));

  bool load(handle names, bool) {
    if (!PyTuple_Check(names.ptr()) || PyTuple_GET_SIZE(names.ptr()) != 2) return false;
    value = {vrc::bind::to_name(PyTuple_GET_ITEM(names.ptr(), 0)),
             vrc::bind::to_name(PyTuple_GET_ITEM(names.ptr(), 1))};
    return true;
  }
  static handle cast(const vrc::control::NamePair& pair, return_value_policy, handle) {
    return pybind11::make_tuple(vrc::bind::to_text(pair.a), vrc::bind::to_text(pair.b)).release();
  }
};

// From Python's Distances.
template <>
struct type_caster<vrc::control::NearPairs> {
  PYBIND11_TYPE_CASTER(vrc::control::NearPairs, const_name("Distances"));

  bool load(handle near, bool) {
    using vrc::bind::Strided;
    auto pairs = near.attr("names").cast<std::vector<vrc::control::NamePair>>();
    const Strided distances(near.attr("distances"), 1), paddings(near.attr("paddings"), 1),
        is_own(near.attr("has_own_padding"), 1), normals(near.attr("normals"), 2),
        gradients(near.attr("gradients"), 2);
    for (const Strided* column : {&distances, &paddings, &is_own, &normals, &gradients})
      if (column->size() != pairs.size()) return false;
    for (size_t row = 0; row < pairs.size(); ++row)
      value.push_back({std::move(pairs[row]), distances.at(row), paddings.at(row),
                       is_own.at(row) != 0, normals.vector(row), gradients.vector(row)});
    return std::all_of(value.begin(), value.end(), [](auto& it) { return it.normal.size() == 3; });
  }
};

}  // namespace pybind11::detail
