#include "box_tree.hpp"

#include "shared_array.hpp"

namespace vrc {
namespace {

using Entry = BoxTree::Entry;
using NodePointer = std::shared_ptr<BoxNode>;

struct Item {
  GridPoint point;
  const Entry* entry;
};

// From the box in single precision, so that one read back from a lane gives the same point.
GridPoint grid_point(const Entry& entry) {
  constexpr int kIdBits = 11;  // per axis
  constexpr double kCellsPerMetre = 1024, kFarthestCell = 0x1p48;
  GridPoint point;
  for (int axis = 0; axis < 3; ++axis) {
    const double center = (float(entry.box.low[axis]) + float(entry.box.high[axis])) * 0.5;
    const double cell = std::clamp(center * kCellsPerMetre, -kFarthestCell, kFarthestCell);
    const uint64_t id_part = (entry.id >> (axis * kIdBits)) & ((1u << kIdBits) - 1);
    point[axis] = uint64_t(int64_t(cell + kFarthestCell)) << kIdBits | id_part;
  }
  return point;
}

uint64_t differing_bits(const GridPoint& a, const GridPoint& b) {
  return (a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]);
}

int highest_bit(uint64_t bits) { return 63 - __builtin_clzll(bits | 1); }

int octant(const GridPoint& point, int level) {
  return int((point[0] >> level & 1) | (point[1] >> level & 1) << 1 | (point[2] >> level & 1) << 2);
}

bool in_use(const BoxNode& node, int lane) { return node.lanes >> lane & 1; }

void set_lane(BoxNode& node, int lane, const Entry& entry) {
  node.bounds.set(lane, entry.box);
  node.id[lane] = entry.id;
  node.child[lane] = nullptr;
  node.lanes |= 1u << lane;
}

// A child with a single box is replaced by that box.
void set_lane(BoxNode& node, int lane, NodePointer child) {
  set_lane(node, lane, Entry{child->bounds.around(), child->id[0]});
  if (child->size > 1) node.child[lane] = std::move(child);
}

// Reorders the items; `spare` has room for as many.
NodePointer build(Item* items, Item* spare, size_t count) {
  auto node = make_aligned<BoxNode>();
  node->size = uint32_t(count);
  if (count <= kWidth) {
    for (size_t i = 0; i < count; ++i) set_lane(*node, int(i), *items[i].entry);
    return node;
  }
  uint64_t differing = 0;
  for (size_t i = 0; i < count; ++i) differing |= differing_bits(items[0].point, items[i].point);
  node->cell = items[0].point;
  node->level = highest_bit(differing);

  size_t counts[kWidth] = {}, ends[kWidth] = {};
  for (size_t i = 0; i < count; ++i) ++counts[octant(items[i].point, node->level)];
  for (int lane = 1; lane < kWidth; ++lane) ends[lane] = ends[lane - 1] + counts[lane - 1];
  for (size_t i = 0; i < count; ++i) spare[ends[octant(items[i].point, node->level)]++] = items[i];
  for (int lane = 0; lane < kWidth; ++lane) {
    const size_t start = ends[lane] - counts[lane];
    if (counts[lane] == 1) set_lane(*node, lane, *spare[start].entry);
    if (counts[lane] > 1) set_lane(*node, lane, build(spare + start, items + start, counts[lane]));
  }
  return node;
}

NodePointer build(const std::vector<Entry>& entries) {
  if (entries.empty()) return nullptr;
  std::vector<Item> items(2 * entries.size());
  for (size_t i = 0; i < entries.size(); ++i) items[i] = {grid_point(entries[i]), &entries[i]};
  return build(items.data(), items.data() + entries.size(), entries.size());
}

void gather(const BoxNode& node, std::vector<Entry>& entries) {
  for (int lane = 0; lane < kWidth; ++lane) {
    if (node.child[lane]) {
      gather(*node.child[lane], entries);
    } else if (in_use(node, lane)) {
      entries.push_back({node.bounds[lane], node.id[lane]});
    }
  }
}

NodePointer with(NodePointer pointer, const Entry& entry, const GridPoint& point) {
  if (!pointer || pointer->size <= kWidth) {
    std::vector<Entry> entries{entry};
    if (pointer) gather(*pointer, entries);
    return build(entries);
  }
  const int level = highest_bit(differing_bits(pointer->cell, point));
  if (level > pointer->level) {  // outside the node's cell, so both go into a larger one
    auto parent = make_aligned<BoxNode>();
    parent->size = pointer->size + 1;
    parent->cell = point;
    parent->level = level;
    set_lane(*parent, octant(point, level), entry);
    set_lane(*parent, octant(pointer->cell, level), pointer);
    return parent;
  }
  BoxNode& node = unshared(pointer);
  const int lane = octant(point, node.level);
  ++node.size;
  if (node.child[lane]) {
    set_lane(node, lane, with(std::move(node.child[lane]), entry, point));
  } else if (in_use(node, lane)) {
    set_lane(node, lane, build({entry, {node.bounds[lane], node.id[lane]}}));
  } else {
    set_lane(node, lane, entry);
  }
  return pointer;
}

NodePointer without(NodePointer pointer, uint32_t id, const GridPoint& point, bool& found) {
  if (pointer->size <= kWidth + 1) {
    std::vector<Entry> entries;
    gather(*pointer, entries);
    const auto has_id = [id](const Entry& entry) { return entry.id == id; };
    const auto place = std::find_if(entries.begin(), entries.end(), has_id);
    found = place != entries.end();
    if (found) entries.erase(place);
    return build(entries);
  }
  BoxNode& node = unshared(pointer);
  const int lane = octant(point, node.level);
  --node.size;
  if (node.child[lane]) {
    set_lane(node, lane, without(std::move(node.child[lane]), id, point, found));
    return pointer;
  }
  found = in_use(node, lane) && node.id[lane] == id;
  node.bounds.set(lane, Box{});
  node.lanes &= ~(1u << lane);
  const bool one_lane_left = __builtin_popcount(node.lanes) == 1;
  return one_lane_left ? node.child[__builtin_ctz(node.lanes)] : pointer;
}

}  // namespace

BoxTree::BoxTree(const std::vector<Entry>& entries) : root_(build(entries)) {}

void BoxTree::insert(const Entry& entry) {
  root_ = with(std::move(root_), entry, grid_point(entry));
}

bool BoxTree::remove(const Entry& entry) {
  bool found = false;
  if (root_) root_ = without(std::move(root_), entry.id, grid_point(entry), found);
  return found;
}

}  // namespace vrc
