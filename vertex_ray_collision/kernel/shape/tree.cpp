// Builds a binary tree by the binned surface area heuristic (Wald, "On fast construction of
// SAH-based bounding volume hierarchies", 2007), then merges it into eight-wide nodes at the least
// total area (Ylitie, Karras and Laine, "Efficient incoherent ray traversal on GPUs through
// compressed wide BVHs", 2017).
#include "tree.hpp"

#include "../large_vector.hpp"
#include "box_fit.hpp"

namespace vrc {
namespace {

constexpr int kBins = 12;
constexpr int kDeepestUnevenSplit = 48;  // below it, halving bounds the depth

struct Branch {
  BuildTriangle *begin, *end;
  uint32_t left = 0, right = 0;  // both 0 in a leaf
  // For this subtree given up to k + 1 lanes of a node: its least cost, and how many of those lanes
  // go to the left half (0: it stays whole, in one).
  float cost[kWidth] = {};
  uint8_t left_lanes[kWidth] = {};
};

Float4 centroid(const FloatBox& box) { return box.low + box.high; }
float leaves_for(int count) { return float((count + kWidth - 1) / kWidth); }

// The border between two bins along an axis.
struct SplitPlane {
  Float4 low, scale;
  int axis, bin;

  bool is_on_low_side(const BuildTriangle& triangle) const {
    return ((centroid(triangle.box()) - low) * scale)[axis] < float(bin);
  }
};

// If none separates the triangles, all are on one side of it.
SplitPlane cheapest_plane(const BuildTriangle* begin, const BuildTriangle* end) {
  if (end - begin > kMostUnsampled) {
    const std::vector<BuildTriangle> sample = sample_of(begin, end);
    return cheapest_plane(sample.data(), sample.data() + sample.size());
  }
  FloatBox centroids;
  for (const BuildTriangle* triangle = begin; triangle != end; ++triangle) {
    const Float4 place = centroid(triangle->box());
    centroids.add(place, place);
  }
  const Float4 extent = centroids.high - centroids.low;
  const Float4 scale = extent > 1e-20f ? (kBins - 0.01f) / (extent + 1e-30f) : Float4{};
  FloatBox bin[3][kBins];
  int count[3][kBins] = {};
  for (const BuildTriangle* triangle = begin; triangle != end; ++triangle) {
    const FloatBox box = triangle->box();
    const Float4 place = (centroid(box) - centroids.low) * scale;
    for (int axis = 0; axis < 3; ++axis) {
      const int b = int(place[axis]);
      bin[axis][b].add(box);
      ++count[axis][b];
    }
  }
  float least = kHugeFloat;
  int best_axis = 0, best_bin = 0;
  for (int axis = 0; axis < 3; ++axis) {
    float upper_cost[kBins];
    FloatBox upper, lower;
    for (int b = kBins - 1, n = 0; b > 0; --b) {
      upper.add(bin[axis][b]);
      n += count[axis][b];
      upper_cost[b] = n ? upper.area() * leaves_for(n) : kHugeFloat;
    }
    for (int b = 1, n = 0; b < kBins; ++b) {
      lower.add(bin[axis][b - 1]);
      n += count[axis][b - 1];
      const float cost = n ? lower.area() * leaves_for(n) + upper_cost[b] : kHugeFloat;
      if (cost < least) {
        least = cost;
        best_axis = axis;
        best_bin = b;
      }
    }
  }
  return {centroids.low, scale, best_axis, best_bin};
}

BuildTriangle* split_by_area(BuildTriangle* begin, BuildTriangle* end) {
  const SplitPlane plane = cheapest_plane(begin, end);
  return std::partition(
      begin, end, [&](const BuildTriangle& triangle) { return plane.is_on_low_side(triangle); });
}

class Builder {
 public:
  explicit Builder(std::vector<BuildTriangle> triangles) : triangles_(std::move(triangles)) {}

  Tree build() {
    reserve_large(branches_, triangles_.size() / 2);
    divide(triangles_.data(), triangles_.data() + triangles_.size(), 0);
    reserve_large(tree_.leaves, branches_.size() / 2 + 1);
    reserve_large(tree_.nodes, 1 + count_nodes(0, 1));
    tree_.nodes.emplace_back();
    fill_lane(0, 0, 0);
    return std::move(tree_);
  }

 private:
  // Appends the branches of a subtree, its root first, and returns its bounds.
  FloatBox divide(BuildTriangle* begin, BuildTriangle* end, int depth) {
    const size_t index = branches_.size();
    branches_.push_back({begin, end});
    FloatBox bounds;
    if (end - begin <= kWidth) {
      for (const BuildTriangle* triangle = begin; triangle != end; ++triangle)
        bounds.add(triangle->box());
      return bounds;
    }
    BuildTriangle* middle = depth < kDeepestUnevenSplit ? split_by_area(begin, end) : begin;
    if (middle == begin || middle == end) middle = begin + (end - begin) / 2;
    branches_[index].left = uint32_t(branches_.size());
    bounds.add(divide(begin, middle, depth + 1));
    branches_[index].right = uint32_t(branches_.size());
    bounds.add(divide(middle, end, depth + 1));
    allot_lanes(branches_[index], bounds.area());
    return bounds;
  }

  void allot_lanes(Branch& branch, float area) const {
    const Branch &left = branches_[branch.left], &right = branches_[branch.right];
    for (int k = 1; k < kWidth; ++k)
      for (int n = 1; n <= k; ++n) {
        const float cost = left.cost[n - 1] + right.cost[k - n];
        if (n == 1 || cost < branch.cost[k]) {
          branch.cost[k] = cost;
          branch.left_lanes[k] = uint8_t(n);
        }
      }
    branch.cost[0] = branch.cost[kWidth - 1] + area;
    for (int k = 1; k < kWidth - 1; ++k)
      if (branch.cost[0] < branch.cost[k]) {
        branch.cost[k] = branch.cost[0];
        branch.left_lanes[k] = 0;
      }
  }

  // How many nodes `spread` adds for a subtree.
  size_t count_nodes(uint32_t index, int lanes) const {
    const Branch& branch = branches_[index];
    if (!branch.left) return 0;
    const int left = branch.left_lanes[lanes - 1];
    if (left == 0) return 1 + count_nodes(index, kWidth);
    return count_nodes(branch.left, left) + count_nodes(branch.right, lanes - left);
  }

  // Spreads a subtree over at most `lanes` lanes of a node; returns the next free lane.
  int spread(uint32_t index, int lanes, uint32_t node, int next) {
    const Branch& branch = branches_[index];
    const int left = branch.left_lanes[lanes - 1];
    if (left == 0) {
      fill_lane(index, node, next);
      return next + 1;
    }
    const int after_left = spread(branch.left, left, node, next);
    return spread(branch.right, lanes - left, node, after_left);
  }

  void fill_lane(uint32_t index, uint32_t parent, int lane) {
    const Branch& branch = branches_[index];
    const OrientedBox box = fit_box(branch.begin, branch.end);
    const Child child = branch.left ? add_node(index) : add_leaf(branch);
    Node& node = tree_.nodes[parent];
    node.child[lane] = child;
    node.size.lane[lane] = float(sum(box.half));
    node.boxes.set(lane, box);
  }

  Child add_node(uint32_t branch) {
    const auto node = uint32_t(tree_.nodes.size());
    tree_.nodes.emplace_back();
    return {node, false, uint32_t(spread(branch, kWidth, node, 0))};
  }

  Child add_leaf(const Branch& branch) {
    const auto count = int(branch.end - branch.begin);
    Leaf& leaf = tree_.leaves.emplace_back();
    for (int lane = 0; lane < kWidth; ++lane) {
      const BuildTriangle& triangle = branch.begin[std::min(lane, count - 1)];
      for (int i = 0; i < 3; ++i) leaf.corner[i].set(lane, to_vec3(triangle.corner[i]));
      leaf.face[lane] = triangle.face;
    }
    return {uint32_t(tree_.leaves.size() - 1), true, uint32_t(count)};
  }

  std::vector<BuildTriangle> triangles_;
  std::vector<Branch> branches_;
  Tree tree_;
};

}  // namespace

Tree build_tree(std::vector<BuildTriangle> triangles) {
  return Builder(std::move(triangles)).build();
}

}  // namespace vrc
