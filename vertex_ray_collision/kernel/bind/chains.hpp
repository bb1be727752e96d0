// Forward kinematics and Jacobians for Python.
#pragma once

#include "../world/jacobians.hpp"
#include "common.hpp"

namespace vrc::bind {

using JointRow = std::tuple<int, int, py::buffer, int, double, double>;

std::shared_ptr<Chain> make_chain(const std::vector<JointRow>& rows, size_t variable_count) {
  auto chain = std::make_shared<Chain>();
  chain->variable_count = variable_count;
  for (const auto& [parent, type, rest, variable, multiplier, offset] : rows) {
    require(parent >= -1 && parent < int(chain->joints.size()) && type >= 0 && type <= 2 &&
                (type == 0 || size_t(variable) < variable_count),
            "a joint refers to no frame or variable");
    chain->joints.push_back(
        {parent, JointType(type), transform_of(rest), variable, multiplier, offset});
  }
  return chain;
}

std::vector<Transform> frames_at(const Chain& chain, const Transform& base, const py::buffer& q) {
  std::vector<Transform> frames(chain.joints.size());
  chain.poses(base, JointValues(chain, q).data(), frames.data());
  return frames;
}

py::bytes matrix_bytes(const std::vector<Transform>& poses) {
  std::vector<Matrix> matrices;
  for (const Transform& pose : poses) matrices.push_back(to_matrix(pose));
  return bytes_of(matrices);
}

py::bytes chain_poses(const Chain& chain, const py::buffer& q) {
  return matrix_bytes(frames_at(chain, {}, q));
}

py::tuple poses_and_jacobians(const Chain& chain, const py::buffer& base, const py::buffer& q,
                              const std::vector<size_t>& ends) {
  const std::vector<Transform> frames = frames_at(chain, transform_of(base), q);
  std::vector<double> about_origin, about_ends;
  for (size_t frame = 0; frame < frames.size(); ++frame)
    add_jacobian(chain, frames, int(frame), {}, about_origin);
  add_jacobian(chain, frames, -1, {}, about_origin);
  for (const size_t end : ends)
    add_jacobian(chain, frames, int(end), frames.at(end).origin, about_ends);
  return py::make_tuple(matrix_bytes(frames), bytes_of(about_origin), bytes_of(about_ends));
}

void bind_chains(py::module_& module) {
  py::class_<Chain, std::shared_ptr<Chain>>(module, "Chain")
      .def(py::init(&make_chain))
      .def("poses", chain_poses)
      .def("poses_and_jacobians", poses_and_jacobians);
}

}  // namespace vrc::bind
