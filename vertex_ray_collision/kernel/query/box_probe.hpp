// Tests one world box against eight at a time, and against a tree of them.
#pragma once

#include "simd.hpp"

namespace vrc::VRC_ISA {

struct BoxProbe {
  Vec8 low, high;

  explicit BoxProbe(const Box& box) : low(broadcast(box.low)), high(broadcast(box.high)) {}
  BoxProbe(const Bounds& bounds, int lane)
      : low(broadcast(bounds.low, lane)), high(broadcast(bounds.high, lane)) {}

  // To each box, along the axis where it is widest; negative where they overlap.
  Float8 gaps(const Bounds& bounds) const {
    const Vec8 above = load(bounds.low) - high, below = low - load(bounds.high);
    return max(max(above.x, above.y, above.z), max(below.x, below.y, below.z));
  }

  // Calls visit(lane, gap) for each of these lanes whose box is within its margin.
  template <class Visit>
  void for_each_near(const Bounds& bounds, unsigned lanes, Float8 margin, Visit visit) const {
    const Float8 gap = gaps(bounds);
    Lanes stored;
    gap.store(stored);
    for (lanes &= within(gap, margin); lanes;) {
      const int lane = pop_lane(lanes);
      visit(lane, stored.lane[lane]);
    }
  }

  // Calls visit(node, lane) for each lane of the tree that is within the margin. Where the lane has
  // a child, the result says whether to go on into it.
  template <class Visit>
  void descend(const BoxTree& tree, float margin, Visit visit) const {
    const BoxNode* stack[kWidth * BoxTree::kMostLevels];
    size_t size = 0;
    if (tree.root()) stack[size++] = tree.root();
    while (size) {
      const BoxNode& node = *stack[--size];
      for (unsigned lanes = node.lanes & within(gaps(node.bounds), margin); lanes;) {
        const int lane = pop_lane(lanes);
        if (visit(node, lane) && node.child[lane]) stack[size++] = node.child[lane].get();
      }
    }
  }
};

}  // namespace vrc::VRC_ISA
