// Signed distances for Python.
#pragma once

#include <unordered_map>

#include "batches.hpp"

namespace vrc::bind {

// The names of pairs of slots. Queries ask for the same ones again and again, and making a tuple
// for each would take as long as measuring it.
class PairNames {
 public:
  explicit PairNames(py::function name_of) : name_of_(std::move(name_of)) {}

  py::object of(BodyPair pair) {
    constexpr size_t kMostKept = 1 << 14;
    const uint32_t key = pair.a * kMostSlots + pair.b;
    if (const auto kept = by_pair_.find(key); kept != by_pair_.end()) return kept->second;
    py::object names = py::make_tuple(name(pair.a), name(pair.b));
    if (by_pair_.size() >= kMostKept) by_pair_.clear();
    by_pair_.emplace(key, names);
    return names;
  }

 private:
  py::object name(uint32_t slot) {
    if (const auto known = by_slot_.find(slot); known != by_slot_.end()) return known->second;
    return by_slot_.emplace(slot, name_of_(slot)).first->second;
  }

  py::function name_of_;
  std::unordered_map<uint32_t, py::object> by_slot_, by_pair_;
};

py::tuple distances(const World& world, const py::object& q, double limit, size_t count,
                    bool self_pairs, bool obstacle_pairs, bool depths, bool beyond_padding,
                    double timeout, PairNames& pair_names) {
  require(count > 0 && limit >= 0 && timeout >= 0, "bad distance options");
  const JointValues joints(*world.model->chain, q);
  const DistanceOptions options{limit, count, self_pairs, obstacle_pairs, depths, beyond_padding};
  Watchdog watchdog(poll_signals, timeout,
                    "the distance query ran out of time; lower its limit or allow more");
  const Distances found =
      without_gil([&] { return queries().distances(world, joints.data(), options, watchdog); });
  py::list names(found.pairs.size());
  for (size_t i = 0; i < found.pairs.size(); ++i)
    PyList_SET_ITEM(names.ptr(), py::ssize_t(i), pair_names.of(found.pairs[i]).release().ptr());
  return py::make_tuple(names, bytearray_of(found.rows), bytearray_of(found.gradients));
}

py::bytes clearances(const World& world, const py::buffer& qs, size_t count, double limit,
                     size_t threads) {
  constexpr size_t kChunk = 4;
  require(limit >= 0, "bad distance options");
  const JointValues joints(*world.model->chain, qs, count);
  const size_t width = world.model->chain->variable_count;
  std::vector<double> least(count);
  const auto work = [&](size_t first, size_t rows, Watchdog& watchdog) {
    queries().clearances(world, joints.data() + first * width, rows, limit, watchdog,
                         &least[first]);
  };
  without_gil([&] { for_each_chunk(count, kChunk, threads, Watchdog(poll_signals), work); });
  return bytes_of(least);
}

py::list nearer(Approaches& known, const py::tuple& worlds, double limit) {
  require(limit >= 0, "bad distance options");
  std::vector<const World*> series;
  for (const py::handle world : worlds) series.push_back(&world.cast<const World&>());
  Watchdog watchdog(poll_signals);
  std::vector<std::vector<Nearer>> found;
  without_gil([&] {
    for (const World* world : series)
      found.push_back(queries().nearer(*world, known, limit, watchdog));
  });
  py::list rows;
  for (size_t i = 0; i < found.size(); ++i)
    for (const Nearer& it : found[i])
      rows.append(py::make_tuple(i, it.bodies.a, it.bodies.b, it.distance, it.padding, it.is_self));
  return rows;
}

void bind_approaches(py::module_& module) {
  py::class_<Approaches>(module, "Approaches")
      .def(py::init())
      .def("nearer", bind::nearer)
      .def("set_least", [](Approaches& known, uint32_t a, uint32_t b, double least) {
        known.of({a, b}).least = least;
      });
}

void bind_distances(py::module_& module, WorldClass& world) {
  py::class_<PairNames>(module, "PairNames").def(py::init<py::function>());
  world.def("distances", bind::distances).def("clearances", bind::clearances);
}

}  // namespace vrc::bind
