// Builds a binary tree by the binned surface area heuristic (Wald, "On fast construction of
// SAH-based bounding volume hierarchies", 2007), then merges it into eight-wide nodes at the least
// total area (Ylitie, Karras and Laine, "Efficient incoherent ray traversal on GPUs through
// compressed wide BVHs", 2017).
#include "tree.hpp"

#include "box_fit.hpp"

namespace vrc {
namespace {

constexpr int kBins = 12;
constexpr int kDeepestUnevenSplit = 48;  // below it, halving bounds the depth

struct Branch {
  Piece *begin, *end;
  uint32_t left = 0, right = 0;  // both 0 in a leaf
  // For this subtree given up to k + 1 lanes of a node: its least cost, and how many of those lanes
  // go to the left half (0: it stays whole, in one).
  float cost[kWidth] = {};
  uint8_t left_lanes[kWidth] = {};
};

Float4 centroid(const FloatBox& box) { return box.low + box.high; }
float leaves_for(int count) { return float((count + kWidth - 1) / kWidth); }

// Partitions the pieces at the cheapest plane; returns `begin` if none separates them.
Piece* split_by_area(Piece* begin, Piece* end, const FloatBox& centroids) {
  const Float4 extent = centroids.high - centroids.low;
  const Float4 scale = extent > 1e-20f ? (kBins - 0.01f) / (extent + 1e-30f) : Float4{};
  FloatBox bin[3][kBins];
  int count[3][kBins] = {};
  for (const Piece* piece = begin; piece != end; ++piece) {
    const FloatBox box = piece->box();
    const Float4 place = (centroid(box) - centroids.low) * scale;
    for (int axis = 0; axis < 3; ++axis) {
      const int b = int(place[axis]);
      bin[axis][b].add(box), ++count[axis][b];
    }
  }
  float least = 3e38f;
  int best_axis = 0, best_bin = 0;
  for (int axis = 0; axis < 3; ++axis) {
    float upper_cost[kBins];
    FloatBox upper, lower;
    for (int b = kBins - 1, n = 0; b > 0; --b) {
      upper.add(bin[axis][b]), n += count[axis][b];
      upper_cost[b] = n ? upper.area() * leaves_for(n) : 3e38f;
    }
    for (int b = 1, n = 0; b < kBins; ++b) {
      lower.add(bin[axis][b - 1]), n += count[axis][b - 1];
      const float cost = n ? lower.area() * leaves_for(n) + upper_cost[b] : 3e38f;
      if (cost < least) least = cost, best_axis = axis, best_bin = b;
    }
  }
  return std::partition(begin, end, [&](const Piece& piece) {
    return int(((centroid(piece.box()) - centroids.low) * scale)[best_axis]) < best_bin;
  });
}

class Builder {
 public:
  explicit Builder(std::vector<Piece> pieces) : pieces_(std::move(pieces)) {}

  Tree build() {
    branches_.reserve(pieces_.size() / 2);
    divide(pieces_.data(), pieces_.data() + pieces_.size(), 0);
    tree_.leaves.reserve(branches_.size() / 2 + 1);
    tree_.nodes.emplace_back();
    fill_lane(0, 0, 0);
    tree_.nodes.shrink_to_fit();
    return std::move(tree_);
  }

 private:
  uint32_t divide(Piece* begin, Piece* end, int depth) {
    const auto index = uint32_t(branches_.size());
    branches_.push_back({begin, end});
    if (end - begin <= kWidth) return index;

    FloatBox bounds, centroids;
    for (const Piece* piece = begin; piece != end; ++piece) {
      const FloatBox box = piece->box();
      bounds.add(box), centroids.add(centroid(box), centroid(box));
    }
    Piece* middle = depth < kDeepestUnevenSplit ? split_by_area(begin, end, centroids) : begin;
    if (middle == begin || middle == end) middle = begin + (end - begin) / 2;
    const uint32_t left = divide(begin, middle, depth + 1), right = divide(middle, end, depth + 1);
    branches_[index].left = left, branches_[index].right = right;
    plan_lanes(branches_[index], bounds.area());
    return index;
  }

  void plan_lanes(Branch& branch, float area) const {
    const Branch &left = branches_[branch.left], &right = branches_[branch.right];
    for (int k = 1; k < kWidth; ++k)
      for (int n = 1; n <= k; ++n) {
        const float cost = left.cost[n - 1] + right.cost[k - n];
        if (n == 1 || cost < branch.cost[k])
          branch.cost[k] = cost, branch.left_lanes[k] = uint8_t(n);
      }
    branch.cost[0] = branch.cost[kWidth - 1] + area;
    for (int k = 1; k < kWidth - 1; ++k)
      if (branch.cost[0] < branch.cost[k])
        branch.cost[k] = branch.cost[0], branch.left_lanes[k] = 0;
  }

  // Spreads a subtree over at most `lanes` lanes of a node; returns the next free lane.
  int spread(uint32_t index, int lanes, uint32_t node, int next) {
    const Branch& branch = branches_[index];
    const int left = branch.left_lanes[lanes - 1];
    if (left == 0) return fill_lane(index, node, next), next + 1;
    return spread(branch.right, lanes - left, node, spread(branch.left, left, node, next));
  }

  void fill_lane(uint32_t index, uint32_t parent, int lane) {
    const Branch& branch = branches_[index];
    const OrientedBox box = fit_box(branch.begin, branch.end);
    const Child child = branch.left ? add_node(index) : add_leaf(branch);
    Node& node = tree_.nodes[parent];
    node.child[lane] = child;
    node.size.lane[lane] = float(sum(box.half));
    node.boxes.center.set(lane, box.pose.origin);
    node.boxes.half.set(lane, box.half);
    node.boxes.axis[0].set(lane, box.pose.rotation.x);
    node.boxes.axis[1].set(lane, box.pose.rotation.y);
    node.boxes.axis[2].set(lane, box.pose.rotation.z);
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
      const Piece& piece = branch.begin[std::min(lane, count - 1)];
      for (int i = 0; i < 3; ++i) leaf.corner[i].set(lane, to_vec3(piece.corner[i]));
      leaf.face[lane] = piece.face;
    }
    return {uint32_t(tree_.leaves.size() - 1), true, uint32_t(count)};
  }

  std::vector<Piece> pieces_;
  std::vector<Branch> branches_;
  Tree tree_;
};

}  // namespace

Tree build_tree(const std::vector<Vec3>& vertices, const std::vector<Face>& faces) {
  return Builder(make_pieces(vertices, faces)).build();
}

}  // namespace vrc
