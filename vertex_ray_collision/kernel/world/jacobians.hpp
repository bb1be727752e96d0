// How the frames of a chain move with its joints.
#pragma once

#include "chain.hpp"

namespace vrc {

// Appends six rows: the linear velocity of a point that moves with `frame`, and the angular one,
// per joint velocity. The point and the chain's `frames` are in the world.
inline void add_jacobian(const Chain& chain, const std::vector<Transform>& frames, int frame,
                         const Vec3& point, std::vector<double>& rows) {
  const size_t width = chain.variable_count, first = rows.size();
  rows.resize(first + 6 * width);
  for (; frame >= 0; frame = chain.joints[frame].parent) {
    const Joint& joint = chain.joints[frame];
    if (joint.type == JointType::kFixed) continue;
    const Vec3 axis = frames[frame].rotation.z * joint.multiplier;
    const bool turns = joint.type == JointType::kRevolute;
    const Vec3 linear = turns ? cross(axis, point - frames[frame].origin) : axis;
    for (int i = 0; i < 3; ++i) {
      rows[first + i * width + joint.variable] += linear[i];
      if (turns) rows[first + (3 + i) * width + joint.variable] += axis[i];
    }
  }
}

}  // namespace vrc
