// Arrays across the language border. Only the buffer protocol is used, so a module built with any
// pybind11 runs with any NumPy.
#pragma once

#include <pybind11/pybind11.h>

#include <cstring>
#include <memory>
#include <vector>

#include "../large_vector.hpp"
#include "../math.hpp"

namespace vrc::bind {

namespace py = pybind11;

// A copy of a C-contiguous array of `Item`s, each made of whole `Scalar`s. Being a copy, it is
// safe to read while other Python threads run.
template <class Item, class Scalar = Item>
std::vector<Item> copy_of(const py::handle& array) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0)
    throw py::error_already_set();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  if (view.itemsize != sizeof(Scalar) || size_t(view.len) % sizeof(Item) != 0 ||
      (std::strchr(view.format, 'd') != nullptr) != std::is_floating_point_v<Scalar>)
    throw InputError("the kernel was given an array of the wrong type or shape");
  auto items = large_vector<Item>(size_t(view.len) / sizeof(Item));
  if (view.len) std::memcpy(static_cast<void*>(items.data()), view.buf, size_t(view.len));
  return items;
}

template <class Item>
py::bytes bytes_of(const std::vector<Item>& items) {
  return {items.empty() ? "" : reinterpret_cast<const char*>(items.data()),
          items.size() * sizeof(Item)};
}

template <class Item>
py::bytearray bytearray_of(const std::vector<Item>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

using Matrix = std::array<double, 16>;  // row-major

inline Transform to_transform(const Matrix& m) {
  for (double entry : m)
    if (!std::isfinite(entry)) throw InputError("a pose holds NaN or infinity");
  return {{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}}, {m[3], m[7], m[11]}};
}

inline Matrix to_matrix(const Transform& t) {
  const Rotation& r = t.rotation;
  return {r.x.x, r.y.x, r.z.x, t.origin.x, r.x.y, r.y.y, r.z.y, t.origin.y,
          r.x.z, r.y.z, r.z.z, t.origin.z, 0,     0,     0,     1};
}

inline Transform transform_of(const py::handle& array) {
  const std::vector<Matrix> matrices = copy_of<Matrix, double>(array);
  if (matrices.size() != 1) throw InputError("the kernel was given the wrong number of poses");
  return to_transform(matrices[0]);
}

}  // namespace vrc::bind
