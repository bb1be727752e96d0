// Forward kinematics for Python.
#pragma once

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

py::bytes chain_poses(const Chain& chain, const py::buffer& q) {
  std::vector<Transform> poses(chain.joints.size());
  chain.poses({}, Joints(chain, q).data(), poses.data());
  std::vector<Matrix> matrices;
  for (const Transform& pose : poses) matrices.push_back(to_matrix(pose));
  return bytes_of(matrices);
}

void bind_chains(py::module_& module) {
  py::class_<Chain, std::shared_ptr<Chain>>(module, "Chain")
      .def(py::init(&make_chain))
      .def("poses", chain_poses);
}

}  // namespace vrc::bind
