// What Python needs to follow things that move by themselves.
#pragma once

#include "batches.hpp"
#include "worlds.hpp"

namespace vrc::bind {

// The elements that no joint moves, and whose poses differ from those in `before` or are new. It
// gives a slot and an index for each, their poses (world from mesh), and their radii about those.
py::tuple displaced(const World& world, const World& before) {
  std::vector<uint32_t> keys;
  std::vector<Matrix> poses;
  std::vector<double> radii;
  const auto visit = [&](size_t slot) {
    if (!world.holds(slot) || !world.slots[slot].placed) return;
    const Body& body = world.body(uint32_t(slot));
    const Matrix pose = to_matrix(world.slots[slot].pose);
    if (before.holds(slot) && before.slots[slot].placed && &before.body(uint32_t(slot)) == &body &&
        to_matrix(before.slots[slot].pose) == pose)
      return;
    for (const Element& element : body.elements) {
      if (element.on_robot) return;
      const Shape& shape = *element.shape;
      keys.insert(keys.end(), {element.body, element.index});
      poses.push_back(to_matrix(world.pose_of(element) * shape.mesh_from_shape.inverse()));
      radii.push_back(norm(shape.mesh_from_shape.origin) + shape.radius);
    }
  };
  world.slots.for_each_not_shared_with(before.slots, visit);
  for (size_t slot = before.slots.size(); slot < world.slots.size(); ++slot) visit(slot);
  return py::make_tuple(bytes_of(keys), bytes_of(poses), bytes_of(radii));
}

// `drifts` has the base's, and then one for each pair of numbers in `keys`.
py::tuple encounters(const World& world, const py::buffer& path, const py::buffer& times,
                     const py::buffer& is_guarded, const py::buffer& heading,
                     const py::buffer& keys, const py::buffer& drifts, double padding,
                     double rest_speed, double watch, double timeout) {
  const Chain& chain = *world.model->chain;
  EncounterOptions options{copy_of<double>(times),
                           copy_of<uint8_t>(is_guarded),
                           copy_of<double>(heading),
                           {},
                           {},
                           padding,
                           rest_speed,
                           watch};
  const auto ids = copy_of<std::array<uint32_t, 2>, uint32_t>(keys);
  const auto rows = copy_of<Drift, double>(drifts);
  const std::vector<double>& when = options.times;
  const auto is_not_later = [](double a, double b) { return !(b > a && std::isfinite(b)); };
  require(when.size() > 1 && when[0] == 0 &&
              std::adjacent_find(when.begin(), when.end(), is_not_later) == when.end() &&
              options.is_guarded.size() == chain.variable_count &&
              options.heading.size() == chain.variable_count && rows.size() == ids.size() + 1,
          "bad encounter options");
  for (const Drift& drift : rows)
    require(drift.spread >= 0 && drift.age >= 0 && std::isfinite(drift.speed({}, 1) * drift.age),
            "bad speed or age");
  options.base = rows[0];
  for (size_t i = 0; i < ids.size(); ++i) {
    require(ids[i][1] < world.body(occupied(world, ids[i][0])).elements.size(), "no such element");
    options.drifts[{ids[i][0], ids[i][1]}] = rows[i + 1];
  }
  const JointValues joints(chain, path, when.size());
  Watchdog watchdog(poll_signals, timeout, "the search for encounters ran out of time");
  py::list slots;
  std::vector<double> numbers;
  for (const auto& [bodies, time, rest, away, normal] :
       without_gil([&] { return queries().encounters(world, joints.data(), options, watchdog); })) {
    slots.append(py::make_tuple(bodies.a, bodies.b));
    numbers.insert(numbers.end(), {time, rest, away, normal.x, normal.y, normal.z});
  }
  return py::make_tuple(slots, bytes_of(numbers));
}

void bind_encounters(WorldClass& world) {
  world.def("displaced", displaced).def("encounters", bind::encounters);
}

}  // namespace vrc::bind
