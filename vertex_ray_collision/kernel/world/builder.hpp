// Makes one world after another. Editing one obstacle and building costs O(log obstacles).
#pragma once

#include <map>
#include <optional>

#include "world.hpp"

namespace vrc {

// For one thread at a time. The worlds that it has built may be queried meanwhile.
class WorldBuilder {
 public:
  WorldBuilder(std::shared_ptr<const Chain> chain, const RayOptions& rays);
  explicit WorldBuilder(const World& start);

  // What the next world will hold. Its robot's side is brought up to date only by build().
  const World& draft() const { return world_; }

  void set_options(const RayOptions& rays, double padding, double self_padding);
  // `matches` is by slot; the bodies that it leaves out match no rule.
  void set_rules(std::vector<Rule> rules,
                 const std::map<uint32_t, std::vector<RuleMatch>>& matches);
  // Must follow any change in which bodies the robot has, before the next build().
  void set_robot_rulings(std::vector<Ruling> rulings);
  void set_base(const Transform& pose) { world_.base = pose; }

  // Adds a body, or replaces the one in that slot.
  void put(uint32_t slot, Body body, const std::optional<Transform>& pose);
  void remove(uint32_t slot);

  // Gives each of these slots the pose pose_of(its place in the list), or none. Returns whether
  // anything has changed.
  template <class PoseOf>
  bool place(const std::vector<uint32_t>& slots, PoseOf pose_of) {
    std::vector<size_t> moved;
    for (size_t i = 0; i < slots.size(); ++i)
      if (!is_at(slots[i], pose_of(i))) moved.push_back(i);
    if (moved.size() > kWidth + world_.tree.size() / kRebuildShare) tree_is_stale_ = true;
    for (const size_t i : moved) move(slots[i], pose_of(i));
    return !moved.empty();
  }

  World build();

 private:
  // Once one in so many boxes moves, a new tree is cheaper than the edits.
  static constexpr size_t kRebuildShare = 16;

  bool is_at(uint32_t slot, const std::optional<Transform>& pose) const;
  void move(uint32_t slot, const std::optional<Transform>& pose);
  void enter_tree(uint32_t slot);
  void leave_tree(uint32_t slot);
  void enter_rules(uint32_t slot);
  void leave_rules(uint32_t slot);
  BoxTree::Entry entry_of(const Element& element) const;
  Model& model_to_edit();
  void index_robot();
  void place_robot();
  void plant_tree();

  World world_;
  std::shared_ptr<Model> edited_model_;  // the draft's, while no world has it yet
  bool placement_is_stale_ = false;
  bool tree_is_stale_ = false;
};

}  // namespace vrc
