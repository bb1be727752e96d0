// The private module `_native`; _native.pyi describes it. Python words the errors that users see;
// the checks here keep every index in range whatever is passed.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <atomic>
#include <future>

#include "buffers.hpp"
#include "query/queries.hpp"
#include "shape/seams.hpp"

namespace vrc {
namespace {

constexpr double kLargestJointValue = 1e9;

void require(bool condition, const char* message) {
  if (!condition) throw InputError(message);
}

template <class Work>
auto without_gil(Work work) {
  const py::gil_scoped_release release;
  return work();
}

// Returns the shape, and the distinct vertices and the faces that it was built from.
py::tuple make_shape(const py::buffer& vertex_array, const py::buffer& face_array,
                     std::optional<bool> solid) {
  auto vertices = copy_of<Vec3, double>(vertex_array);
  auto faces = copy_of<Face, uint32_t>(face_array);
  const auto shape = without_gil([&] {
    require(!faces.empty() && faces.size() < 1u << 26, "a mesh has no faces, or too many");
    for (const Face& face : faces)
      for (uint32_t v : face)
        require(v < vertices.size() && sum(abs(vertices[v])) < 1e12, "a face has a bad vertex");
    weld(vertices, faces);
    const Solidity solidity = !solid   ? Solidity::kDetect
                              : *solid ? Solidity::kSolid
                                       : Solidity::kSurface;
    auto built = std::make_shared<Shape>(vertices, faces, solidity);
    find_cavities(*built);
    return built;
  });
  return py::make_tuple(shape, bytes_of(vertices), bytes_of(faces));
}

using JointRow = std::tuple<int, int, py::buffer, int, double, double>;

std::shared_ptr<Chain> make_chain(const std::vector<JointRow>& rows, size_t variable_count) {
  auto chain = std::make_shared<Chain>();
  chain->variable_count = variable_count;
  for (const auto& [parent, type, rest, variable, multiplier, offset] : rows) {
    require(parent >= -1 && parent < int(chain->joints.size()) && type >= 0 && type <= 2 &&
                (type == 0 || size_t(variable) < variable_count),
            "a joint refers to no frame or variable");
    chain->joints.push_back(
        {parent, JointType(type), transforms_of(rest, 1)[0], variable, multiplier, offset});
  }
  return chain;
}

using OptionsRow = std::tuple<int, bool, size_t, double, bool>;

RayOptions to_options(const OptionsRow& row) {
  const auto& [method, from_origin, stride, tolerance, both_ways] = row;
  require(method >= 0 && method <= 2 && stride > 0 && tolerance >= 0, "bad ray options");
  return {Method(method), from_origin, stride, tolerance, both_ways};
}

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

// `rows` configurations; or none, which stands for the world's own poses.
class Joints {
 public:
  Joints(const Chain& chain, const py::handle& array, size_t rows = 1) : given_(!array.is_none()) {
    if (!given_) return;
    values_ = copy_of<double>(array);
    require(values_.size() == rows * chain.variable_count, "the joint values do not fit the robot");
    for (double value : values_)
      require(std::abs(value) <= kLargestJointValue,
              "a joint value is NaN, infinite or beyond 1e9; give radians and metres");
    if (values_.empty()) values_.push_back(0);  // so that data() is not null
  }
  const double* data() const { return given_ ? values_.data() : nullptr; }

 private:
  bool given_;
  std::vector<double> values_;
};

py::bytes chain_poses(const Chain& chain, const py::buffer& q) {
  std::vector<Transform> poses(chain.joints.size());
  chain.poses({}, Joints(chain, q).data(), poses.data());
  std::vector<Matrix> matrices;
  for (const Transform& pose : poses) matrices.push_back(to_matrix(pose));
  return bytes_of(matrices);
}

bool is_colliding(const World& world, const py::buffer& q) {
  const Joints joints(*world.model->chain, q);
  uint8_t colliding = 1;
  without_gil([&] { queries().any_contact(world, joints.data(), 1, &colliding); });
  return colliding;
}

py::bytes check_batch(const World& world, const py::buffer& qs, size_t count, size_t threads) {
  constexpr size_t kChunk = 32;
  const Joints joints(*world.model->chain, qs, count);
  std::vector<uint8_t> colliding(count, 1);
  without_gil([&] {
    std::atomic<size_t> next{0};
    const auto work = [&] {
      for (size_t at; (at = next.fetch_add(kChunk)) < count;)
        queries().any_contact(world, joints.data() + at * world.model->chain->variable_count,
                              std::min(kChunk, count - at), &colliding[at]);
    };
    std::vector<std::future<void>> helpers;
    for (size_t i = 1; i < std::min(threads, count / kChunk); ++i)
      helpers.push_back(std::async(std::launch::async, work));
    work();
    for (auto& helper : helpers) helper.get();
  });
  return bytes_of(colliding);
}

py::list contacts(const World& world, const py::object& q) {
  const Joints joints(*world.model->chain, q);
  py::list pairs;
  for (const BodyPair& pair : without_gil([&] { return queries().contacts(world, joints.data()); }))
    pairs.append(py::make_tuple(pair.a, pair.b));
  return pairs;
}

py::list nearest(const World& world, const py::object& q, double limit, size_t count) {
  require(count > 0, "ask for at least one pair");
  const Joints joints(*world.model->chain, q);
  py::list rows;
  for (const Separation& s :
       without_gil([&] { return queries().nearest(world, joints.data(), limit, count); }))
    rows.append(py::make_tuple(s.bodies.a, s.bodies.b, s.distance,
                               bytes_of(std::vector<Vec3>{s.points[0], s.points[1]})));
  return rows;
}

py::bytes hits(const World& world, const py::object& q, uint32_t a, uint32_t b) {
  require(a < b && b < world.model->body_count, "no such pair of bodies");
  const Joints joints(*world.model->chain, q);
  return bytes_of(without_gil([&] { return queries().hits(world, joints.data(), {a, b}); }));
}

py::tuple to_tuple(const Impact& impact) {
  return py::make_tuple(impact.bodies.a, impact.bodies.b, impact.segment, impact.fraction);
}

py::object first_impact(const World& world, const py::buffer& path, size_t count, double margin,
                        double timeout) {
  require(count > 0 && margin >= 10 * kTouch && timeout >= 0, "bad motion options");
  const Joints joints(*world.model->chain, path, count);
  const Deadline deadline = std::chrono::steady_clock::now() +
                            std::chrono::microseconds(int64_t(std::min(timeout, 1e9) * 1e6));
  const auto impact = without_gil(
      [&] { return queries().first_impact(world, joints.data(), count, margin, deadline); });
  return impact ? py::object(to_tuple(*impact)) : py::none();
}

py::list sweep(const World& after, const World& before, double margin) {
  require(after.model == before.model && margin >= 10 * kTouch, "bad sweep options");
  py::list rows;
  for (const Impact& impact : without_gil([&] { return queries().sweep(before, after, margin); }))
    rows.append(to_tuple(impact));
  return rows;
}

void translate_error(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    const auto type = py::module_::import("vertex_ray_collision.errors").attr("VertexRayError");
    PyErr_SetString(py::object(type).ptr(), error.what());
  }
}

}  // namespace
}  // namespace vrc

PYBIND11_MODULE(_native, module) {
  using namespace vrc;
  py::register_exception_translator(translate_error);

  py::class_<Shape, std::shared_ptr<Shape>>(module, "Shape")
      .def_readonly("solid", &Shape::solid)
      .def_property_readonly("nbytes", &Shape::bytes)
      .def("rays", [](const Shape& shape, const OptionsRow& row) {
        return bytes_of(without_gil([&] { return queries().rays(shape, to_options(row)); }));
      });
  module.def("make_shape", make_shape);

  py::class_<Chain, std::shared_ptr<Chain>>(module, "Chain")
      .def(py::init(&make_chain))
      .def("poses", chain_poses);
  py::class_<Model, std::shared_ptr<Model>>(module, "Model").def(py::init(&make_model));
  py::class_<World, std::shared_ptr<World>>(module, "World")
      .def(py::init(&make_world))
      .def("is_colliding", is_colliding)
      .def("check_batch", check_batch)
      .def("contacts", vrc::contacts)
      .def("nearest", vrc::nearest)
      .def("hits", vrc::hits)
      .def("first_impact", vrc::first_impact)
      .def("sweep", vrc::sweep);

  module.def("instruction_sets", [] {
    std::vector<std::string> names;
    for (const Queries* set : available_queries()) names.emplace_back(set->name);
    return names;
  });
  module.def("use_instruction_set", [](const std::string& name) {
    for (const Queries* set : available_queries())
      if (name == set->name) return use_queries(*set);
    throw InputError("this processor does not run the instruction set " + name);
  });
}
