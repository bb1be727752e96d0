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

// Where the joint values lie during a motion, and bounds on their rates per unit of fraction.
struct JointSpans {
  const double *from, *to;  // the two ends of each range
  const double* rates;      // null on a straight line, where the range is the speed

  double rate(const Joint& joint) const {
    if (rates) return std::abs(joint.multiplier) * rates[joint.variable];
    return std::abs(joint.value(to) - joint.value(from));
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
    while (a != b) (a > b ? a : b) = joints[std::max(a, b)].parent;
    return a;
  }

  // An upper bound on how far any point of a ball, fixed to `frame`, travels in the frame of
  // `ancestor` while the joints keep to `spans`; also on its speed per unit of fraction.
  // Joint by joint, the ball grows to hold all the places that it can be in.
  double travel(Vec3 center, double radius, int frame, int ancestor,
                const JointSpans& spans) const {
    double distance = 0;
    for (; frame != ancestor; frame = joints[frame].parent) {
      const Joint& joint = joints[frame];
      if (joint.type != JointType::kFixed) {
        const double start = joint.value(spans.from), end = joint.value(spans.to);
        const double span = std::abs(end - start), middle = (start + end) / 2;
        if (joint.type == JointType::kPrismatic) {
          distance += spans.rate(joint);
          center.z += middle;
          radius += span / 2;
        } else {
          const double arm = std::sqrt(center.x * center.x + center.y * center.y);
          distance += spans.rate(joint) * (arm + radius);
          radius += arm * std::min(span / 2, 1.0);
          center = span < 2 ? Rotation::about({0, 0, 1}, middle) * center : Vec3{0, 0, center.z};
        }
      }
      center = joint.parent_from_rest * center;
    }
    return distance;
  }
};

}  // namespace vrc
