// How near a point, or a cloud, comes to a target. Everything is in the target's frame. Single
// precision rules candidates out; what is left is decided in double precision.
#pragma once

#include "point_targets.hpp"

namespace vrc::VRC_ISA {

// A point, and the nearest place to it on a triangle or at a centre of the target.
struct PointMatch {
  double distance;  // without any radius
  Vec3 point, nearest;
  uint32_t index, item;  // the point's row, and the target's face or row
};

// kNearest: find the nearest match within reach. Otherwise: stop at the first.
template <bool kNearest, class Target>
class PointSearch {
 public:
  // `radii` is taken off every distance before it is held against `reach`. For `keep`, see
  // Proximity. `slack` is the room for single-precision rounding.
  PointSearch(const Target& target, double reach, double radii, double keep, double slack)
      : target_(target), radii_(radii), keep_(keep), slack_(slack) {
    set_reach(reach);
  }

  // Measures one point against a subtree. True when the search is over.
  bool measure(const Vec3& point, uint32_t index, Child subtree) {
    point_ = point;
    wide_point_ = broadcast(point);
    index_ = index;
    return descend(subtree);
  }

  unsigned near(Float8 gap) const { return within(gap, bound_); }
  const float& bound() const { return bound_; }

  std::optional<PointMatch> found;

 private:
  void set_reach(double reach) {
    reach_ = reach;
    bound_ = to_bound(reach * keep_ + radii_ + slack_);
  }

  [[gnu::flatten, gnu::noinline]] bool descend(Child at) {
    if (at.is_leaf)
      return in_order<kNearest>(bound_, target_.gaps(at.index, wide_point_), at.lanes(),
                                [&](int lane) { return decide(target_.item(at.index, lane)); });
    return in_order<kNearest>(bound_, point_box_gap(wide_point_, target_.boxes(at.index)),
                              at.lanes(),
                              [&](int lane) { return descend(target_.child(at.index, lane)); });
  }

  [[gnu::flatten, gnu::noinline]] bool decide(uint32_t item) {
    const Vec3 nearest = target_.closest(item, point_);
    const double distance = norm(nearest - point_);
    if (distance - radii_ > reach_) return false;
    found = {distance, point_, nearest, index_, item};
    set_reach(distance - radii_);
    return !kNearest || reach_ <= kTouch;
  }

  const Target& target_;
  const double radii_, keep_, slack_;
  double reach_;
  float bound_;
  Vec3 point_;
  Vec8 wide_point_;
  uint32_t index_ = 0;
};

// A place on the target within `reach` of one point; the target's own radius is left out.
template <bool kNearest, class Target>
inline std::optional<PointMatch> match_point(const Target& target, const Vec3& point,
                                             double reach) {
  if (target.empty()) return {};
  const double slack = kFloatSlack * (target.shape.radius + sum(abs(point)));
  PointSearch<kNearest, Target> search(target, reach, 0, 1, slack);
  search.measure(point, 0, target.child(0, 0));
  return search.found;
}

// Walks a cloud's tree and the target's together, down to single points.
template <bool kNearest, class Target>
class CloudProximity {
 public:
  CloudProximity(const Shape& cloud, const Target& target, const Transform& target_from_cloud,
                 double reach, double keep)
      : cloud_(cloud),
        target_(target),
        target_from_cloud_(target_from_cloud),
        move_(target_from_cloud),
        search_(target, reach, cloud_.radius() + target.radius(), keep,
                float_slack(cloud, target.shape, target_from_cloud)) {}

  std::optional<PointMatch> search() {
    if (!cloud_.empty() && !target_.empty()) visit({0, 0}, {0, 0});
    return search_.found;
  }

 private:
  // A subtree, by the node and the lane that hold its box.
  struct Cursor {
    uint32_t node;
    int lane;
  };

  Box8 moved(const Box8& box) const { return Box8(move_ * box.center, move_, box.half); }

  // True when the search is over.
  [[gnu::flatten, gnu::noinline]] bool visit(Cursor x, Cursor y) {
    const Child points = cloud_.child(x.node, x.lane), other = target_.child(y.node, y.lane);
    if (points.is_leaf) return visit_points(points, y);
    if (target_.size(y.node, y.lane) > cloud_.size(x.node, x.lane)) {
      const Box8 box = moved(cloud_.box(x.node, x.lane));
      if (!other.is_leaf)
        return in_order<kNearest>(search_.bound(), box_gap<true>(target_.boxes(other.index), box),
                                  other.lanes(), [&](int lane) {
                                    return visit(x, {other.index, lane});
                                  });
      if (!(other.lanes() & search_.near(target_.gaps(other.index, box)))) return false;
    }
    const Float8 gap =
        box_gap<true>(moved(cloud_.boxes(points.index)), target_.box(y.node, y.lane));
    return in_order<kNearest>(search_.bound(), gap, points.lanes(), [&](int lane) {
      return visit({points.index, lane}, y);
    });
  }

  bool visit_points(Child points, Cursor y) {
    const PointTree& tree = *cloud_.shape.cloud;
    const PointLeaf& leaf = tree.leaves[points.index];
    const Float8 gap = point_box_gap(move_ * load(leaf.point), target_.box(y.node, y.lane));
    return in_order<kNearest>(search_.bound(), gap, points.lanes(), [&](int lane) {
      const uint32_t index = leaf.index[lane];
      return search_.measure(target_from_cloud_ * tree.points[index], index,
                             target_.child(y.node, y.lane));
    });
  }

  const CloudTarget cloud_;
  const Target& target_;
  const Transform& target_from_cloud_;
  const Transform8 move_;
  PointSearch<kNearest, Target> search_;
};

}  // namespace vrc::VRC_ISA
