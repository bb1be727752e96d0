// Sorts the points along a Morton curve and splits where the codes first differ (Lauterbach et al.,
// "Fast BVH construction on GPUs", 2009).
#include "point_tree.hpp"

#include <utility>

#include "../shape/box_fit.hpp"
#include "../shape/shape.hpp"

namespace vrc {
namespace {

constexpr int kAxisBits = 10;
constexpr uint32_t kCells = 1u << kAxisBits;
// Points closer together than this (metres) are split by count, which bounds the depth.
constexpr double kSmallestExtent = 1e-7;

struct Entry {
  uint32_t code, index;
};

struct Range {
  Entry *begin, *end;

  ptrdiff_t size() const { return end - begin; }
};

// Each number's bits, with two zeros after each.
constexpr std::array<uint32_t, kCells> spread_bits() {
  std::array<uint32_t, kCells> table{};
  for (uint32_t value = 0; value < kCells; ++value)
    for (int bit = 0; bit < kAxisBits; ++bit) table[value] |= (value >> bit & 1) << 3 * bit;
  return table;
}
constexpr std::array<uint32_t, kCells> kSpread = spread_bits();

void sort_by_code(Range range) {
  if (range.size() < 256) {
    std::sort(range.begin, range.end, [](Entry a, Entry b) { return a.code < b.code; });
    return;
  }
  std::vector<Entry> spare(range.begin, range.end);
  uint32_t starts[3][kCells] = {};
  for (const Entry& entry : spare)
    for (int digit = 0; digit < 3; ++digit)
      ++starts[digit][entry.code >> digit * kAxisBits & (kCells - 1)];
  Entry *from = spare.data(), *to = range.begin;
  for (int digit = 0; digit < 3; ++digit) {
    uint32_t total = 0;
    for (uint32_t& start : starts[digit]) total += std::exchange(start, total);
    for (const Entry* entry = from; entry != from + range.size(); ++entry)
      to[starts[digit][entry->code >> digit * kAxisBits & (kCells - 1)]++] = *entry;
    std::swap(from, to);
  }
}

class Builder {
 public:
  explicit Builder(PointTree& tree) : tree_(tree), entries_(tree.points.size()) {}

  void build() {
    for (uint32_t i = 0; i < entries_.size(); ++i) entries_[i] = {0, i};
    tree_.leaves.reserve(entries_.size() / 6 + 1);
    tree_.nodes.reserve(entries_.size() / 24 + 1);
    tree_.nodes.emplace_back();
    fill_lane(0, 0, {entries_.data(), entries_.data() + entries_.size()});
  }

 private:
  // Gives the range new codes within its own bounds, so that a far outlier costs no resolution.
  void encode(Range range) const {
    Box bounds;
    for (const Entry* entry = range.begin; entry != range.end; ++entry)
      bounds.add(tree_.points[entry->index]);
    const double extent = 2 * largest(bounds.half());
    if (extent < kSmallestExtent) return;
    const double scale = (kCells - 0.5) / extent;
    for (Entry* entry = range.begin; entry != range.end; ++entry) {
      const Vec3 cell = (tree_.points[entry->index] - bounds.low) * scale;
      entry->code = kSpread[int(cell.x)] | kSpread[int(cell.y)] << 1 | kSpread[int(cell.z)] << 2;
    }
    sort_by_code(range);
  }

  Entry* split(Range range) const {
    // Halving a short range fills its leaves better than a cut along the grid would.
    const ptrdiff_t leaves = (range.size() + kWidth - 1) / kWidth;
    Entry* const middle = range.begin + leaves / 2 * kWidth;
    if (range.begin->code == range.end[-1].code) encode(range);
    const uint32_t differing = range.begin->code ^ range.end[-1].code;
    if (!differing || leaves <= kWidth) return middle;
    const uint32_t bit = 1u << (31 - __builtin_clz(differing));
    return std::partition_point(range.begin, range.end,
                                [bit](const Entry& entry) { return !(entry.code & bit); });
  }

  // Splits the longest part until there are eight, or all fit in leaves.
  Child add_node(Range range, FloatBox& bounds) {
    Range parts[kWidth] = {range};
    uint32_t count = 1;
    for (; count < kWidth; ++count) {
      Range& longest = *std::max_element(parts, parts + count,
                                         [](Range a, Range b) { return a.size() < b.size(); });
      if (longest.size() <= kWidth) break;
      Entry* const middle = split(longest);
      parts[count] = {middle, longest.end};
      longest.end = middle;
    }
    const auto node = uint32_t(tree_.nodes.size());
    tree_.nodes.emplace_back();
    for (uint32_t lane = 0; lane < count; ++lane) bounds.add(fill_lane(node, lane, parts[lane]));
    return {node, false, count};
  }

  Child add_leaf(Range range, FloatBox& bounds) {
    PointLeaf& leaf = tree_.leaves.emplace_back();
    for (ptrdiff_t lane = 0; lane < kWidth; ++lane) {
      const uint32_t index = range.begin[std::min(lane, range.size() - 1)].index;
      const Float4 point = to_float4(tree_.points[index]);
      leaf.point.x.lane[lane] = point[0];
      leaf.point.y.lane[lane] = point[1];
      leaf.point.z.lane[lane] = point[2];
      leaf.index[lane] = index;
      bounds.add(point, point);
    }
    return {uint32_t(tree_.leaves.size() - 1), true, uint32_t(range.size())};
  }

  FloatBox fill_lane(uint32_t parent, uint32_t lane, Range range) {
    FloatBox bounds;
    const Child child = range.size() > kWidth ? add_node(range, bounds) : add_leaf(range, bounds);
    PointNode& node = tree_.nodes[parent];
    node.child[lane] = child;
    node.center.set(int(lane), to_vec3((bounds.low + bounds.high) * 0.5f));
    node.half.set(int(lane), to_vec3((bounds.high - bounds.low) * 0.5f));
    return bounds;
  }

  PointTree& tree_;
  std::vector<Entry> entries_;
};

}  // namespace

PointTree::PointTree(std::vector<Vec3> centers, double ball_radius)
    : points(std::move(centers)), radius(ball_radius) {
  if (!points.empty()) Builder(*this).build();
}

size_t PointTree::bytes() const {
  return points.capacity() * sizeof(Vec3) + nodes.capacity() * sizeof(PointNode) +
         leaves.capacity() * sizeof(PointLeaf);
}

Shape::Shape(std::vector<Vec3> points, double ball_radius) : mesh_face_count(0), solid(false) {
  Box bounds;
  for (const Vec3& point : points) bounds.add(point);
  if (points.empty()) bounds.add({});
  const Vec3 center = bounds.center();
  double farthest_squared = 0;
  for (Vec3& point : points) {
    point = point - center;
    farthest_squared = std::max(farthest_squared, dot(point, point));
  }
  mesh_from_shape.origin = center;
  half = max(bounds.high - center, center - bounds.low) + Vec3{1, 1, 1} * ball_radius;
  mesh_bounds = {center - half, center + half};
  radius = std::sqrt(farthest_squared) + ball_radius;
  cloud.emplace(std::move(points), ball_radius);
}

}  // namespace vrc
