#include "builder.hpp"

#include <cstring>

namespace vrc {
namespace {

// Calls visit(slots) with each list of World::included that the body belongs in.
template <class Visit>
void for_each_included_side(World& world, const Body& body, Visit visit) {
  if (!body.is_obstacle) return;
  for (const RuleMatch& match : body.matches) {
    if (world.model->rules->list[match.rule].effect != Effect::kInclude) continue;
    for (int side = 0; side < 2; ++side)
      if (match.sides >> side & 1) visit(unshared(world.included.edit(match.rule)[side]));
  }
}

void prefetch_elements(const Body& body) {
  constexpr size_t kCacheLine = 64;
  if (body.elements.empty()) return;
  const auto* first = reinterpret_cast<const char*>(body.elements.data());
  for (size_t at = 0; at < sizeof(Element); at += kCacheLine) __builtin_prefetch(first + at);
}

void erase(std::vector<uint32_t>& slots, uint32_t slot) {
  slots.erase(std::find(slots.begin(), slots.end(), slot));
}

}  // namespace

WorldBuilder::WorldBuilder(std::shared_ptr<const Chain> chain, const RayOptions& rays)
    : edited_model_(std::make_shared<Model>()) {
  static const auto no_rules = std::make_shared<const Rules>();
  edited_model_->chain = std::move(chain);
  edited_model_->rules = no_rules;
  edited_model_->rays = rays;
  world_.model = edited_model_;
}

WorldBuilder::WorldBuilder(const World& start) : world_(start) {}

void WorldBuilder::set_options(const RayOptions& rays, double padding, double self_padding) {
  Model& model = model_to_edit();
  tree_is_stale_ |= rays.method != model.rays.method;  // the classic methods have other boxes
  model.rays = rays;
  model.padding = padding;
  model.self_padding = self_padding;
}

void WorldBuilder::set_rules(std::vector<Rule> rules,
                             const std::map<uint32_t, std::vector<RuleMatch>>& matches) {
  model_to_edit().rules = std::make_shared<const Rules>(std::move(rules));
  world_.included = {};
  for (const uint32_t rule : world_.model->rules->includes)
    for (auto& side : world_.included.edit(rule)) unshared(side);
  for (uint32_t slot = 0; slot < world_.slots.size(); ++slot) {
    if (!world_.holds(slot)) continue;
    const auto own = matches.find(slot);
    if (own == matches.end() && world_.body(slot).matches.empty()) continue;
    auto body = std::make_shared<Body>(world_.body(slot));
    body->matches = own == matches.end() ? std::vector<RuleMatch>{} : own->second;
    world_.slots.edit(slot).body = std::move(body);
    enter_rules(slot);
  }
}

void WorldBuilder::set_robot_rulings(std::vector<Ruling> rulings) {
  model_to_edit().robot_rulings = std::move(rulings);
}

void WorldBuilder::put(uint32_t slot, Body body, const std::optional<Transform>& pose) {
  if (world_.holds(slot)) remove(slot);
  if (!body.is_obstacle) model_to_edit().robot_slots.push_back(slot);
  world_.slots.edit(slot) = {std::make_shared<const Body>(std::move(body)), pose.has_value(),
                             pose.value_or(Transform{})};
  enter_rules(slot);
  enter_tree(slot);
}

void WorldBuilder::remove(uint32_t slot) {
  if (!world_.body(slot).is_obstacle) erase(model_to_edit().robot_slots, slot);
  leave_tree(slot);
  leave_rules(slot);
  world_.slots.edit(slot) = {};
}

World WorldBuilder::build() {
  if (edited_model_) index_robot();
  if (placement_is_stale_) place_robot();
  if (tree_is_stale_) plant_tree();
  return world_;
}

bool WorldBuilder::is_at(uint32_t slot, const std::optional<Transform>& pose) const {
  const Slot& present = world_.slots[slot];
  if (!pose || !present.placed) return pose.has_value() == present.placed;
  return std::memcmp(&*pose, &present.pose, sizeof(Transform)) == 0;
}

void WorldBuilder::move(uint32_t slot, const std::optional<Transform>& pose) {
  leave_tree(slot);
  Slot& edited = world_.slots.edit(slot);
  edited.placed = pose.has_value();
  edited.pose = pose.value_or(Transform{});
  placement_is_stale_ |= !edited.body->is_obstacle;
  enter_tree(slot);
}

void WorldBuilder::enter_tree(uint32_t slot) {
  if (tree_is_stale_ || !world_.slots[slot].placed || !world_.body(slot).is_obstacle) return;
  for (const Element& element : world_.body(slot).elements) world_.tree.insert(entry_of(element));
}

void WorldBuilder::leave_tree(uint32_t slot) {
  if (tree_is_stale_ || !world_.slots[slot].placed || !world_.body(slot).is_obstacle) return;
  // An entry is found by its box. Should that round differently this time, the tree is replaced.
  for (const Element& element : world_.body(slot).elements)
    tree_is_stale_ = tree_is_stale_ || !world_.tree.remove(entry_of(element));
}

void WorldBuilder::enter_rules(uint32_t slot) {
  for_each_included_side(world_, world_.body(slot), [slot](auto& slots) { slots.push_back(slot); });
}

void WorldBuilder::leave_rules(uint32_t slot) {
  for_each_included_side(world_, world_.body(slot), [slot](auto& slots) { erase(slots, slot); });
}

BoxTree::Entry WorldBuilder::entry_of(const Element& element) const {
  return {world_.box_of(element, world_.pose_of(element)), obstacle_id(element)};
}

Model& WorldBuilder::model_to_edit() {
  if (!edited_model_) {
    edited_model_ = std::make_shared<Model>(*world_.model);
    world_.model = edited_model_;
  }
  return *edited_model_;
}

void WorldBuilder::index_robot() {
  Model& model = *edited_model_;
  std::vector<uint32_t>& slots = model.robot_slots;
  if (model.robot_rulings.size() != slots.size() * slots.size())
    throw InputError("the table of pairs does not fit the robot's bodies");
  std::sort(slots.begin(), slots.end(),
            [&](uint32_t a, uint32_t b) { return world_.body(a).precedes(world_.body(b)); });

  std::vector<size_t> rows;  // per active element, its body's row in the table
  model.active.clear();
  model.rule_paddings.clear();
  for (size_t row = 0; row < slots.size(); ++row) {
    const Body& body = world_.body(slots[row]);
    model.active.insert(model.active.end(), body.elements.begin(), body.elements.end());
    model.rule_paddings.resize(model.active.size(), model.rules->most_padding(body));
    rows.resize(model.active.size(), row);
  }
  model.has_parts = std::any_of(model.active.begin(), model.active.end(),
                                [](const Element& element) { return element.part != 0; });
  model.block_count = (model.active.size() + kWidth - 1) / kWidth;

  model.partner_lanes.assign(model.active.size() * model.block_count, 0);
  for (size_t a = 0; a < model.active.size(); ++a) {
    for (size_t b = a + 1; b < model.active.size(); ++b) {
      if (rows[a] == rows[b]) continue;
      const Body &first = world_.body(slots[rows[a]]), &second = world_.body(slots[rows[b]]);
      const Ruling by_default = model.robot_rulings[rows[a] * slots.size() + rows[b]];
      if (model.rules->ruling(first, second, by_default) == Ruling::kChecked)
        model.partner_lanes[a * model.block_count + b / kWidth] |= uint8_t(1 << b % kWidth);
    }
  }
  edited_model_ = nullptr;
  placement_is_stale_ = true;
}

void WorldBuilder::place_robot() {
  const Model& model = *world_.model;
  auto placement = std::make_shared<Placement>();
  placement->poses.resize(model.active.size());
  placement->bounds.resize(model.block_count);
  for (size_t id = 0; id < model.active.size(); ++id) {
    const Element& element = model.active[id];
    placement->poses[id] = world_.pose_of(element);
    if (world_.slots[element.body].placed)
      placement->bounds[id / kWidth].set(id % kWidth, world_.box_of(element, placement->poses[id]));
  }
  world_.placement = std::move(placement);
  placement_is_stale_ = false;
}

void WorldBuilder::plant_tree() {
  constexpr uint32_t kAhead = 8;
  std::vector<BoxTree::Entry> entries;
  entries.reserve(world_.slots.size());
  for (uint32_t index = 0; index < world_.slots.size(); ++index) {
    // Bodies lie all over the heap, and waiting for each would take most of the time.
    if (world_.holds(index + 2 * kAhead)) __builtin_prefetch(&world_.body(index + 2 * kAhead));
    if (world_.holds(index + kAhead)) prefetch_elements(world_.body(index + kAhead));
    const Slot& slot = world_.slots[index];
    if (!slot.placed || !slot.body->is_obstacle) continue;
    for (const Element& element : slot.body->elements) entries.push_back(entry_of(element));
  }
  world_.tree = BoxTree(entries);
  tree_is_stale_ = false;
}

}  // namespace vrc
