// Lists the pairs of a world, whether or not their bodies have poses. No query waits for this.
#pragma once

#include "world.hpp"

namespace vrc {

// Calls visit(pair, ruling), in no order, for each pair of a robot body and each checked pair of
// two obstacles.
template <class Visit>
void for_each_pair(const World& world, Visit visit) {
  const Model& model = *world.model;
  const Rules& rules = *model.rules;
  const std::vector<uint32_t>& robot = model.robot_slots;
  for (size_t i = 0; i < robot.size(); ++i) {
    const Body& a = world.body(robot[i]);
    for (size_t j = i + 1; j < robot.size(); ++j) {
      const Ruling by_default = model.robot_rulings[i * robot.size() + j];
      visit(BodyPair{robot[i], robot[j]}, rules.ruling(a, world.body(robot[j]), by_default));
    }
    for (uint32_t slot = 0; slot < world.slots.size(); ++slot)
      if (world.holds(slot) && world.body(slot).is_obstacle)
        visit(BodyPair{robot[i], slot}, rules.ruling(a, world.body(slot), Ruling::kChecked));
  }
  for (const uint32_t rule : rules.includes) {
    for (const uint32_t from : *world.included[rule][0]) {
      for (const uint32_t to : *world.included[rule][1]) {
        const Body &a = world.body(from), &b = world.body(to);
        if (world.includes(rule, 0, a, b))
          visit(a.precedes(b) ? BodyPair{from, to} : BodyPair{to, from}, Ruling::kChecked);
      }
    }
  }
}

}  // namespace vrc
