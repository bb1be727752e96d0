#include "world.hpp"

#include <numeric>

namespace vrc {
namespace {

struct Entry {
  Box box;
  uint32_t element;
};

Box box_around(const Entry* begin, const Entry* end) {
  Box box;
  for (; begin != end; ++begin) box.add(begin->box.low), box.add(begin->box.high);
  return box;
}

uint32_t add_node(std::vector<BoundsNode>& tree, Entry* begin, Entry* end);

// Halves the entries along their longest axis until groups of at most `group` fill the lanes.
int fill_lanes(std::vector<BoundsNode>& tree, uint32_t node, int lane, Entry* begin, Entry* end,
               ptrdiff_t group) {
  const Box box = box_around(begin, end);
  if (end - begin <= group) {
    const Child child = end - begin == 1 ? Child{begin->element, true, 0}
                                         : Child{add_node(tree, begin, end), false, 0};
    tree[node].bounds.set(lane, box), tree[node].child[lane] = child;
    return lane + 1;
  }
  const Vec3 size = box.half();
  const int axis = size.x == largest(size) ? 0 : size.y == largest(size) ? 1 : 2;
  Entry* middle = begin + (end - begin + group - 1) / group / 2 * group;
  std::nth_element(begin, middle, end, [axis](const Entry& a, const Entry& b) {
    return a.box.center()[axis] < b.box.center()[axis];
  });
  lane = fill_lanes(tree, node, lane, begin, middle, group);
  return fill_lanes(tree, node, lane, middle, end, group);
}

uint32_t add_node(std::vector<BoundsNode>& tree, Entry* begin, Entry* end) {
  const auto node = uint32_t(tree.size());
  tree.emplace_back();
  ptrdiff_t group = 1;
  while (group * kWidth < end - begin) group *= kWidth;
  if (begin != end) fill_lanes(tree, node, 0, begin, end, group);
  return node;
}

}  // namespace

Model::Model(std::vector<Element> all_elements, std::shared_ptr<const Chain> robot_chain,
             std::vector<uint8_t> checked_pairs, size_t bodies, RayOptions options,
             double scene_padding)
    : elements(std::move(all_elements)),
      chain(std::move(robot_chain)),
      checked(std::move(checked_pairs)),
      body_count(bodies),
      rays(options),
      padding(scene_padding),
      first_element(bodies + 1) {
  for (const Element& element : elements) ++first_element[element.body + 1];
  std::partial_sum(first_element.begin(), first_element.end(), first_element.begin());
  active_count = body_count ? first_element[checked.size() / body_count] : 0;
  block_count = (active_count + kWidth - 1) / kWidth;
  partner_lanes.resize(active_count * block_count);
  for (size_t a = 0; a < active_count; ++a)
    for (size_t b = first_element[elements[a].body + 1]; b < active_count; ++b)
      if (is_checked(elements[a], elements[b]))
        partner_lanes[a * block_count + b / kWidth] |= uint8_t(1 << b % kWidth);
}

World::World(std::shared_ptr<const Model> of_model, const std::vector<Transform>& body_poses,
             std::vector<uint8_t> known_bodies, const Transform& base_pose)
    : model(std::move(of_model)), known(std::move(known_bodies)), base(base_pose) {
  placed.bounds.resize(model->block_count);
  placed.poses.reserve(model->elements.size());
  std::vector<Entry> passive;
  for (uint32_t e = 0; e < model->elements.size(); ++e) {
    const Element& element = model->elements[e];
    placed.poses.push_back(body_poses[element.body] * element.body_from_shape);
    const Box box = box_of(element, placed.poses[e]);
    if (e < model->active_count)
      placed.bounds[e / kWidth].set(e % kWidth, box);
    else if (known[element.body])
      passive.push_back({box, e});
  }
  add_node(tree, passive.data(), passive.data() + passive.size());
}

}  // namespace vrc
