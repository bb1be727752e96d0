// Reading back what a world holds, for Python.
#pragma once

#include "../world/pairs.hpp"
#include "common.hpp"

namespace vrc::bind {

uint32_t occupied(const World& world, int64_t slot) {
  require(slot >= 0 && world.holds(size_t(slot)), "no body is in that slot");
  return uint32_t(slot);
}

std::vector<uint32_t> occupied_slots(const World& world, const py::buffer& array) {
  std::vector<uint32_t> slots;
  for (const int64_t slot : copy_of<int64_t>(array)) slots.push_back(occupied(world, slot));
  return slots;
}

py::object pose_of(const World& world, int64_t index) {
  const Slot& slot = world.slots[occupied(world, index)];
  if (!slot.placed) return py::none();
  return bytes_of(std::vector<Matrix>{to_matrix(slot.pose)});
}

std::vector<uint32_t> unplaced(const World& world) {
  std::vector<uint32_t> slots;
  for (uint32_t slot = 0; slot < world.slots.size(); ++slot)
    if (world.holds(slot) && !world.slots[slot].placed) slots.push_back(slot);
  return slots;
}

py::bytes pairs(const World& world, uint8_t wanted) {
  return bytes_of(without_gil([&] {
    std::vector<BodyPair> found;
    for_each_pair(world, [&](const BodyPair& pair, Ruling ruling) {
      if (ruling == Ruling(wanted)) found.push_back(pair);
    });
    std::sort(found.begin(), found.end(),
              [&](const BodyPair& a, const BodyPair& b) { return world.precedes(a, b); });
    return found;
  }));
}

size_t pair_count(const World& world) {
  return without_gil([&] {
    size_t count = 0;
    for_each_pair(world,
                  [&](const BodyPair&, Ruling ruling) { count += ruling == Ruling::kChecked; });
    return count;
  });
}

py::bytes partners(const World& world, const py::buffer& slots) {
  std::vector<uint8_t> given(world.slots.size()), found(world.slots.size());
  for (const uint32_t slot : occupied_slots(world, slots)) given[slot] = 1;
  without_gil([&] {
    for_each_pair(world, [&](const BodyPair& pair, Ruling ruling) {
      if (ruling != Ruling::kChecked) return;
      found[pair.a] |= given[pair.b];
      found[pair.b] |= given[pair.a];
    });
  });
  return bytes_of(found);
}

std::shared_ptr<World> focused(const World& world, const py::buffer& moved,
                               const py::buffer& across) {
  const auto marks = [&](const py::buffer& slots) {
    std::vector<bool> marked;
    for (const uint32_t slot : occupied_slots(world, slots)) {
      marked.resize(std::max<size_t>(marked.size(), slot + 1));
      marked[slot] = true;
    }
    return marked;
  };
  const auto copy = std::make_shared<World>(world);
  copy->focus = std::make_shared<Focus>(Focus{marks(moved), marks(across)});
  return copy;
}

WorldClass bind_worlds(py::module_& module) {
  WorldClass world(module, "World");
  world.def("pose", pose_of)
      .def("unplaced", unplaced)
      .def("pairs", pairs)
      .def("pair_count", pair_count)
      .def("partners", partners)
      .def("focused", focused);
  return world;
}

}  // namespace vrc::bind
