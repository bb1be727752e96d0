// Building worlds from Python.
#pragma once

#include "../world/builder.hpp"
#include "worlds.hpp"

namespace vrc::bind {

using ElementRow = std::pair<std::shared_ptr<Shape>, py::buffer>;  // with body from mesh
using Mount = std::pair<int, py::buffer>;                          // a chain frame, frame from body
using MatchRows = std::vector<std::pair<uint32_t, unsigned>>;      // rule, sides

std::vector<RuleMatch> to_matches(const MatchRows& rows, size_t rule_count) {
  std::vector<RuleMatch> matches;
  for (const auto& [rule, sides] : rows) {
    require(rule < rule_count && (matches.empty() || rule > matches.back().rule),
            "a body's matches must name rules, in order");
    matches.push_back({rule, sides});
  }
  return matches;
}

Element make_element(std::shared_ptr<Shape> shape, uint32_t slot, const Transform& body_from_mesh) {
  require(bool(shape), "an element needs a shape");
  Element element{};
  element.body = slot;
  element.body_from_shape = body_from_mesh * shape->mesh_from_shape;
  element.shape = std::move(shape);
  return element;
}

void put(WorldBuilder& builder, uint32_t slot, uint64_t serial, bool is_obstacle, uint32_t part,
         const std::vector<ElementRow>& rows, const std::optional<Mount>& mount, double padding,
         double obstacle_padding, double growth, const MatchRows& matches,
         const std::optional<py::buffer>& pose) {
  const Model& model = *builder.draft().model;
  require(slot < kMostSlots, "no such slot");
  require(rows.size() <= kMostElements, "a body has over 32,768 meshes; merge some");
  require(padding >= 0 && obstacle_padding >= 0 && growth >= 0,
          "a body's padding must not be negative");
  require(!mount || (!is_obstacle && mount->first >= -1 &&
                     mount->first < int(model.chain->joints.size())),
          "a body refers to no frame");
  Body body{{}, is_obstacle, serial, to_matches(matches, model.rules->list.size())};
  for (const auto& [shape, body_from_mesh] : rows) {
    Element element = make_element(shape, slot, transform_of(body_from_mesh));
    element.index = uint32_t(body.elements.size());
    element.part = part;
    element.padding = padding + obstacle_padding + growth;
    element.self_padding = padding + growth;
    element.growth = growth;
    if (mount) {
      element.on_robot = true;
      element.frame = mount->first;
      element.frame_from_shape = transform_of(mount->second) * element.body_from_shape;
    }
    body.elements.push_back(std::move(element));
  }
  builder.put(slot, std::move(body), pose ? std::optional(transform_of(*pose)) : std::nullopt);
}

// Reads the poses in place, since copying 10,000 would cost more than comparing them.
bool place(WorldBuilder& builder, const py::buffer& slot_array, const py::buffer& pose_array) {
  const std::vector<uint32_t> slots = occupied_slots(builder.draft(), slot_array);
  const py::buffer_info poses = pose_array.request();
  require(poses.format == "d" && size_t(poses.size) == 16 * slots.size() &&
              PyBuffer_IsContiguous(poses.view(), 'C'),
          "give one 4x4 pose for each slot");
  return builder.place(slots, [&](size_t row) {
    Matrix matrix;
    std::memcpy(&matrix, static_cast<const char*>(poses.ptr) + row * sizeof matrix, sizeof matrix);
    return std::optional(to_transform(matrix));
  });
}

bool unplace(WorldBuilder& builder, const py::buffer& slots) {
  return builder.place(occupied_slots(builder.draft(), slots),
                       [](size_t) { return std::optional<Transform>(); });
}

void set_rules(WorldBuilder& builder, const std::vector<std::pair<int, double>>& rows,
               const std::map<uint32_t, MatchRows>& match_rows) {
  std::vector<Rule> rules;
  for (const auto& [effect, padding] : rows) {
    require(effect >= 0 && effect <= 2 && std::isfinite(padding), "bad pair rule");
    rules.push_back({Effect(effect), padding});
  }
  std::map<uint32_t, std::vector<RuleMatch>> matches;
  for (const auto& [slot, own] : match_rows) matches[slot] = to_matches(own, rules.size());
  builder.set_rules(std::move(rules), matches);
}

// Two shapes in slots 0 and 1, checked against each other.
World world_of_pair(std::shared_ptr<Shape> a, const py::buffer& pose_a, std::shared_ptr<Shape> b,
                    const py::buffer& pose_b, const RayOptionsRow& options) {
  static const auto no_joints = std::make_shared<const Chain>();
  WorldBuilder builder(no_joints, to_ray_options(options));
  builder.put(0, {{make_element(std::move(a), 0, {})}, false, 0, {}}, transform_of(pose_a));
  builder.put(1, {{make_element(std::move(b), 1, {})}, false, 1, {}}, transform_of(pose_b));
  builder.set_robot_rulings(std::vector<Ruling>(4, Ruling::kChecked));
  return builder.build();
}

void bind_builders(py::module_& module, WorldClass& world) {
  world.def_static("of_pair", world_of_pair);
  py::class_<WorldBuilder>(module, "WorldBuilder")
      .def(py::init<const World&>())
      .def(py::init([](std::shared_ptr<Chain> chain, const RayOptionsRow& options) {
        require(bool(chain), "a world needs a chain");
        return WorldBuilder(std::move(chain), to_ray_options(options));
      }))
      .def("set_options",
           [](WorldBuilder& builder, const RayOptionsRow& rays, double padding,
              double self_padding) {
             builder.set_options(to_ray_options(rays), padding, self_padding);
           })
      .def("set_rules", set_rules)
      .def("set_robot_rulings",
           [](WorldBuilder& builder, const py::buffer& table) {
             builder.set_robot_rulings(copy_of<Ruling, uint8_t>(table));
           })
      .def("set_base", [](WorldBuilder& builder,
                          const py::buffer& pose) { builder.set_base(transform_of(pose)); })
      .def("put", put)
      .def("remove", [](WorldBuilder& builder,
                        int64_t slot) { builder.remove(occupied(builder.draft(), slot)); })
      .def("place", place)
      .def("unplace", unplace)
      .def("pose",
           [](const WorldBuilder& builder, int64_t slot) { return pose_of(builder.draft(), slot); })
      .def("build", &WorldBuilder::build);
}

}  // namespace vrc::bind
