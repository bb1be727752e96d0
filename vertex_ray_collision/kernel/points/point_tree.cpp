// Sorts the points along a Morton curve and splits where the codes first differ (Lauterbach et al.,
// "Fast BVH construction on GPUs", 2009).
#include "point_tree.hpp"

#include "../morton.hpp"

namespace vrc {
namespace {

// Points closer together than this (metres) are split by count, which bounds the depth.
constexpr double kSmallestExtent = 1e-7;

struct Range {
  MortonKey *begin, *end;

  ptrdiff_t size() const { return end - begin; }
};

// Gives spread_bits for each cell along an axis.
constexpr std::array<uint32_t, kMortonCells> spread_table() {
  std::array<uint32_t, kMortonCells> table{};
  for (uint32_t value = 0; value < kMortonCells; ++value) table[value] = spread_bits(value);
  return table;
}
constexpr std::array<uint32_t, kMortonCells> kSpread = spread_table();

// The items to sort when the points come in no order. Eight of them make a leaf.
class SinglePoints {
 public:
  static constexpr ptrdiff_t kPerLeaf = kWidth;

  explicit SinglePoints(PointTree& tree) : tree_(tree) { tree.leaves.reserve(size() / 6 + 1); }

  size_t size() const { return tree_.points.size(); }
  Vec3 position(uint32_t index) const { return tree_.points[index]; }
  Child leaf(Range range, FloatBox& bounds) {
    const auto count = uint32_t(range.size());
    PointLeaf& leaf = tree_.leaves.emplace_back();
    for (uint32_t lane = 0; lane < kWidth; ++lane) {
      const uint32_t row = range.begin[std::min(lane, count - 1)].index;
      leaf.set(lane, row, tree_.points[row], bounds);
    }
    return {uint32_t(tree_.leaves.size() - 1), true, count};
  }

 private:
  PointTree& tree_;
};

// The items to sort when the leaves are ready.
class WholeLeaves {
 public:
  static constexpr ptrdiff_t kPerLeaf = 1;

  explicit WholeLeaves(const ReadyLeaves& ready) : ready_(ready) {}

  size_t size() const { return ready_.boxes.size(); }
  Vec3 position(uint32_t index) const { return to_vec3(ready_.boxes[index].low); }
  Child leaf(Range range, FloatBox& bounds) const {
    const uint32_t index = range.begin->index;
    bounds = ready_.boxes[index];
    return {index, true, ready_.counts[index]};
  }

 private:
  const ReadyLeaves& ready_;
};

template <class Items>
class Builder {
 public:
  Builder(PointTree& tree, Items items)
      : tree_(tree), items_(std::move(items)), keys_(items_.size()) {}

  void build() {
    for (uint32_t i = 0; i < keys_.size(); ++i) keys_[i] = {0, i};
    tree_.nodes.reserve(keys_.size() / Items::kPerLeaf / 3 + 2);
    tree_.nodes.emplace_back();
    fill_lane(0, 0, {keys_.data(), keys_.data() + keys_.size()});
  }

 private:
  // Gives the range new codes within its own bounds, so that a far outlier costs no resolution.
  void encode(Range range) const {
    Box bounds;
    for (const MortonKey* key = range.begin; key != range.end; ++key)
      bounds.add(items_.position(key->index));
    const double extent = 2 * largest(bounds.half());
    if (extent < kSmallestExtent) return;
    const double scale = (kMortonCells - 0.5) / extent;
    for (MortonKey* key = range.begin; key != range.end; ++key) {
      const Vec3 cell = (items_.position(key->index) - bounds.low) * scale;
      key->code = kSpread[int(cell.x)] | kSpread[int(cell.y)] << 1 | kSpread[int(cell.z)] << 2;
    }
    constexpr ptrdiff_t kFewKeys = 256;  // too few for a radix sort to pay
    if (range.size() >= kFewKeys) return sort_by_code(range.begin, range.end);
    std::sort(range.begin, range.end, [](MortonKey a, MortonKey b) { return a.code < b.code; });
  }

  MortonKey* split(Range range) const {
    // Halving a short range fills its node better than a cut along the grid would.
    const ptrdiff_t leaves = (range.size() + Items::kPerLeaf - 1) / Items::kPerLeaf;
    MortonKey* const middle = range.begin + leaves / 2 * Items::kPerLeaf;
    if (range.begin->code == range.end[-1].code) encode(range);
    const uint32_t differing = range.begin->code ^ range.end[-1].code;
    if (!differing || leaves <= kWidth) return middle;
    const uint32_t bit = 1u << (31 - __builtin_clz(differing));
    return std::partition_point(range.begin, range.end,
                                [bit](const MortonKey& key) { return !(key.code & bit); });
  }

  // Splits the longest part until there are eight, or all fit in leaves.
  uint32_t divide(Range range, Range* parts) const {
    if (Items::kPerLeaf == 1 && range.size() <= kWidth) {
      for (ptrdiff_t i = 0; i < range.size(); ++i)
        parts[i] = {range.begin + i, range.begin + i + 1};
      return uint32_t(range.size());
    }
    parts[0] = range;
    uint32_t count = 1;
    for (; count < kWidth; ++count) {
      Range& longest = *std::max_element(parts, parts + count,
                                         [](Range a, Range b) { return a.size() < b.size(); });
      // A part that fills one node is better left whole.
      const ptrdiff_t whole_leaves = range.size() > kWidth * Items::kPerLeaf ? kWidth : 1;
      if (longest.size() <= whole_leaves * Items::kPerLeaf) break;
      MortonKey* const middle = split(longest);
      parts[count] = {middle, longest.end};
      longest.end = middle;
    }
    return count;
  }

  Child add_node(Range range, FloatBox& bounds) {
    Range parts[kWidth];
    const uint32_t count = divide(range, parts);
    const auto node = uint32_t(tree_.nodes.size());
    tree_.nodes.emplace_back();
    for (uint32_t lane = 0; lane < count; ++lane) bounds.add(fill_lane(node, lane, parts[lane]));
    return {node, false, count};
  }

  [[gnu::always_inline]] FloatBox fill_lane(uint32_t parent, uint32_t lane, Range range) {
    FloatBox bounds;
    const Child child =
        range.size() > Items::kPerLeaf ? add_node(range, bounds) : items_.leaf(range, bounds);
    PointNode& node = tree_.nodes[parent];
    node.child[lane] = child;
    node.center.set(int(lane), to_vec3((bounds.low + bounds.high) * 0.5f));
    node.half.set(int(lane), to_vec3((bounds.high - bounds.low) * 0.5f));
    return bounds;
  }

  PointTree& tree_;
  Items items_;
  std::vector<MortonKey> keys_;
};

}  // namespace

PointTree::PointTree(std::vector<Vec3> centers, double ball_radius)
    : points(std::move(centers)), radius(ball_radius) {
  if (!points.empty()) Builder(*this, SinglePoints(*this)).build();
}

PointTree::PointTree(ReadyLeaves ready, double ball_radius)
    : points(std::move(ready.points)), radius(ball_radius), leaves(std::move(ready.leaves)) {
  if (!points.empty()) Builder(*this, WholeLeaves(ready)).build();
}

size_t PointTree::bytes() const {
  return points.capacity() * sizeof(Vec3) + nodes.capacity() * sizeof(PointNode) +
         leaves.capacity() * sizeof(PointLeaf);
}

}  // namespace vrc
