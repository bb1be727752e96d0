// Forward kinematics of a tree of frames, each with at most one degree of freedom.
#pragma once

#include <vector>

#include "../math.hpp"

namespace vrc {

enum class JointType { kFixed, kRevolute, kPrismatic };

// A frame turns about, or slides along, its own z axis. Parents come before their children.
struct Joint {
  int parent;  // -1: the robot's base
  JointType type;
  Transform parent_from_rest;
  int variable;
  double multiplier, offset;

  double value(const double* q) const { return q[variable] * multiplier + offset; }

  // The frame's pose, given its parent's.
  Transform pose(const Transform& parent_pose, const double* q) const {
    Transform pose = parent_pose * parent_from_rest;
    Rotation& r = pose.rotation;
    if (type == JointType::kRevolute) {
      const double angle = value(q), c = std::cos(angle), s = std::sin(angle);
      r = {r.x * c + r.y * s, r.y * c - r.x * s, r.z};
    } else if (type == JointType::kPrismatic) {
      pose.origin = pose.origin + r.z * value(q);
    }
    return pose;
  }
};

struct Chain {
  std::vector<Joint> joints;
  size_t variable_count = 0;

  void poses(const Transform& base, const double* q, Transform* out) const {
    for (size_t i = 0; i < joints.size(); ++i)
      out[i] = joints[i].pose(joints[i].parent < 0 ? base : out[joints[i].parent], q);
  }

  // The pose of `frame` in the frame of one of its ancestors (-1: the base).
  Transform pose_in(int ancestor, int frame, const double* q) const {
    Transform pose;
    for (; frame != ancestor; frame = joints[frame].parent) pose = joints[frame].pose({}, q) * pose;
    return pose;
  }

  int common_ancestor(int a, int b) const {
    while (a != b) {
      int& later = a > b ? a : b;
      later = joints[later].parent;
    }
    return a;
  }
};

}  // namespace vrc
