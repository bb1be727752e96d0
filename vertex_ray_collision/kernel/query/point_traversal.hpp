// Finds the points of a cloud that are near another shape's bounding box.
#pragma once

#include "point_targets.hpp"

namespace vrc::VRC_ISA {

inline bool in_bounds(const Shape& shape, const Vec3& point) {
  return largest(abs(point) - shape.half) <= 0;
}

// Calls visit(row, point) for at least the points within `reach` of the box, until a call returns
// true. A subtree is skipped unless open(center, radius) is true of a ball around it. Points and
// centres are in the other shape's frame.
template <class Open, class Visit>
class PointTraversal {
 public:
  PointTraversal(const Shape& cloud, const Shape& other, const Transform& other_from_cloud,
                 double reach, Open open, Visit visit)
      : tree_(*cloud.cloud),
        other_from_cloud_(other_from_cloud),
        move_(other_from_cloud),
        box_(broadcast(Vec3{}), Transform8(Transform{}), broadcast(other.half)),
        slack_(float_slack(cloud, other, other_from_cloud)),
        bound_(to_bound(reach + slack_)),
        open_(open),
        visit_(visit) {}

  // True if a call ended the traversal.
  bool run() { return !tree_.points.empty() && descend(Child{0, false, 1}); }

 private:
  [[gnu::flatten, gnu::noinline]] bool descend(Child at) {
    if (at.is_leaf) return descend_leaf(tree_.leaves[at.index], at.lanes());
    const PointNode& node = tree_.nodes[at.index];
    const Box8 boxes(move_ * load(node.center), move_, load(node.half));
    for (unsigned lanes = at.lanes() & within(box_gap<false>(boxes, box_), bound_); lanes;) {
      const int lane = pop_lane(lanes);
      const Vec3 center = other_from_cloud_ * node.center[lane];
      if (open_(center, norm(node.half[lane]) + slack_) && descend(node.child[lane])) return true;
    }
    return false;
  }

  [[gnu::noinline]] bool descend_leaf(const PointLeaf& leaf, unsigned lanes) {
    for (lanes &= within(point_box_gap(move_ * load(leaf.point), box_), bound_); lanes;) {
      const uint32_t index = leaf.index[pop_lane(lanes)];
      if (visit_(index, other_from_cloud_ * tree_.points[index])) return true;
    }
    return false;
  }

  const PointTree& tree_;
  const Transform& other_from_cloud_;
  const Transform8 move_;
  const Box8 box_;
  const double slack_;
  const float bound_;
  Open open_;
  Visit visit_;
};

}  // namespace vrc::VRC_ISA
