// The broad phase's tree of world boxes: a compressed octree over their centres (Clarkson, "Fast
// algorithms for the all nearest neighbors problem", 1983), each lane holding the box around all
// that is below it. Its shape depends only on the boxes that it holds, so no history of edits can
// degrade it. Copies share their nodes; an edit copies those on one path.
#pragma once

#include <memory>
#include <vector>

#include "../lanes.hpp"

namespace vrc {

// Eight axis-aligned boxes in the world. Lanes that are not in use overlap nothing.
struct Bounds {
  Lanes3 low, high;

  Bounds() {
    for (int lane = 0; lane < kWidth; ++lane) set(lane, Box{});
  }
  void set(int lane, const Box& box) {
    low.set(lane, box.low);
    high.set(lane, box.high);
  }
  Box operator[](int lane) const { return {low[lane], high[lane]}; }
  // The box around the first `count` lanes.
  Box around(int count = kWidth) const {
    return {{least(low.x, count), least(low.y, count), least(low.z, count)},
            {most(high.x, count), most(high.y, count), most(high.z, count)}};
  }

 private:
  static float least(const Lanes& lanes, int count) {
    float result = lanes.lane[0];
    for (int i = 1; i < count; ++i) result = lanes.lane[i] < result ? lanes.lane[i] : result;
    return result;
  }
  static float most(const Lanes& lanes, int count) {
    float result = lanes.lane[0];
    for (int i = 1; i < count; ++i) result = lanes.lane[i] > result ? lanes.lane[i] : result;
    return result;
  }
};

// A box's centre on a grid, along each axis. The lowest bits hold its id, so no two are equal.
using GridPoint = std::array<uint64_t, 3>;

// A node over at most eight boxes lists them. A larger one has a lane for each octant of its cell.
struct BoxNode {
  Bounds bounds;
  unsigned lanes = 0;                      // a bit for each that is in use
  uint32_t size = 0;                       // the number of boxes below
  uint32_t id[kWidth] = {};                // of the lane's box, where it has no child
  std::shared_ptr<BoxNode> child[kWidth];  // never changed while it is shared
  GridPoint cell = {};                     // any point in it
  int level = 0;                           // the bit of a grid point that selects the octant
};

class BoxTree {
 public:
  static constexpr int kMostLevels = 64;  // the bits of a grid point

  struct Entry {
    Box box;
    uint32_t id;
  };

  BoxTree() = default;
  explicit BoxTree(const std::vector<Entry>& entries);

  // Null when the tree is empty.
  const BoxNode* root() const { return root_.get(); }
  size_t size() const { return root_ ? root_->size : 0; }

  void insert(const Entry& entry);
  // False if there is no such id where that box belongs; the tree is then fit only for replacing.
  bool remove(const Entry& entry);

 private:
  std::shared_ptr<BoxNode> root_;
};

}  // namespace vrc
