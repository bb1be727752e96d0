// Building worlds from Python.
#pragma once

#include "common.hpp"

namespace vrc::bind {

// Per element: shape, body, body from mesh, chain frame, frame from mesh, padding.
using ElementRow = std::tuple<std::shared_ptr<Shape>, uint32_t, py::buffer, std::optional<int>,
                              py::buffer, double>;

std::shared_ptr<Model> make_model(const std::vector<ElementRow>& rows, std::shared_ptr<Chain> chain,
                                  const py::buffer& checked_array, const OptionsRow& options,
                                  double padding) {
  require(bool(chain), "a model needs a chain");
  auto checked = copy_of<uint8_t>(checked_array);
  const size_t bodies = rows.empty() ? 0 : std::get<1>(rows.back()) + size_t(1);
  require(bodies <= rows.size() && checked.size() <= bodies * bodies &&
              (!bodies || checked.size() % bodies == 0),
          "the table of pairs does not fit the bodies");
  std::vector<Element> elements;
  for (const auto& [shape, body, in_body, frame, in_frame, own_padding] : rows) {
    require(shape && body < bodies && (elements.empty() || body >= elements.back().body) &&
                (!frame || (*frame >= -1 && *frame < int(chain->joints.size()) &&
                            body < checked.size() / bodies)),
            "an element refers to no shape, body or frame");
    elements.push_back({shape, body, transforms_of(in_body, 1)[0] * shape->mesh_from_shape,
                        bool(frame), frame.value_or(-1),
                        transforms_of(in_frame, 1)[0] * shape->mesh_from_shape, own_padding});
  }
  return std::make_shared<Model>(std::move(elements), std::move(chain), std::move(checked), bodies,
                                 to_options(options), padding);
}

std::shared_ptr<World> make_world(std::shared_ptr<Model> model, const py::buffer& poses,
                                  const py::buffer& known_array, const py::buffer& base) {
  auto known = copy_of<uint8_t>(known_array);
  require(model && known.size() == model->body_count, "the poses do not fit the bodies");
  return std::make_shared<World>(model, transforms_of(poses, model->body_count), std::move(known),
                                 transforms_of(base, 1)[0]);
}

WorldClass bind_worlds(py::module_& module) {
  py::class_<Model, std::shared_ptr<Model>>(module, "Model").def(py::init(&make_model));
  return WorldClass(module, "World").def(py::init(&make_world));
}

}  // namespace vrc::bind
