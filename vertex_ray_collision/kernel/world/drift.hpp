// How a body goes on by itself, whatever the robot's joints do.
#pragma once

#include <map>

#include "../math.hpp"

namespace vrc {

// In the world's axes, and per second.
struct Drift {
  Vec3 center, velocity, spin;  // it spins about the centre
  double spread = 0;            // how fast it may stray from that, in any direction
  double age = 0;               // the seconds for which it has done both already

  Transform moved(const Transform& pose, double t) const {
    const double rate = norm(spin), time = age + t;
    const Rotation turn = rate > 0 ? Rotation::about(unit(spin), rate * time) : Rotation{};
    return {turn * pose.rotation, center + velocity * time + turn * (pose.origin - center)};
  }

  // Of any point of a ball.
  double speed(const Vec3& middle, double radius) const {
    return norm(velocity) + norm(spin) * (norm(middle - center) + radius) + spread;
  }
};

// By a body's slot and the index of an element.
using Drifts = std::map<std::pair<uint32_t, uint32_t>, Drift>;

}  // namespace vrc
