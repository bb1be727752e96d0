// The private module `_native`; _native.pyi describes it. The headers in bind/ are parts of this
// one file, because each further file that includes pybind11 would add much to the build's time.
#include "bind/builders.hpp"
#include "bind/chains.hpp"
#include "bind/clouds.hpp"
#include "bind/distances.hpp"
#include "bind/encounters.hpp"
#include "bind/guard.hpp"
#include "bind/motions.hpp"
#include "bind/queries.hpp"
#include "bind/sensors.hpp"
#include "bind/shapes.hpp"
#include "bind/tf.hpp"
#include "bind/worlds.hpp"

namespace vrc::bind {

void translate_error(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    const auto type = py::module_::import("vertex_ray_collision.errors").attr("VertexRayError");
    PyErr_SetString(py::object(type).ptr(), error.what());
  }
}

void bind_instruction_sets(py::module_& module) {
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

}  // namespace vrc::bind

PYBIND11_MODULE(_native, module) {
  using namespace vrc::bind;
  pybind11::register_exception_translator(translate_error);
  bind_instruction_sets(module);
  bind_shapes(module);
  bind_clouds(module);
  bind_chains(module);
  WorldClass world = bind_worlds(module);
  bind_builders(module, world);
  bind_queries(world);
  bind_distances(module, world);
  bind_approaches(module);
  bind_motions(world);
  bind_encounters(world);
  bind_sensors(module);
  bind_tf(module);
  guard::bind_all(module);
}
