// Signed distances for Python.
#pragma once

#include "batches.hpp"

namespace vrc::bind {

py::tuple distances(const World& world, const py::object& q, double limit, size_t count,
                    bool self_pairs, bool obstacle_pairs, bool depths, bool beyond_padding,
                    double timeout, const py::object& pair_limits) {
  require(count > 0 && limit >= 0 && timeout >= 0, "bad distance options");
  const Joints joints(*world.model->chain, q);
  DistanceOptions options{limit, count, self_pairs, obstacle_pairs, depths, beyond_padding};
  if (!pair_limits.is_none()) options.pair_limits = copy_of<PairLimit, double>(pair_limits);
  Watchdog watchdog(poll_signals, timeout,
                    "the distance query ran out of time; lower its limit or allow more");
  const Distances found =
      without_gil([&] { return queries().distances(world, joints.data(), options, watchdog); });
  py::list slots;
  std::vector<DistanceRow> rows;
  for (const PairDistance& pair : found.pairs) {
    slots.append(py::make_tuple(pair.bodies.a, pair.bodies.b));
    rows.push_back(pair.row);
  }
  return py::make_tuple(slots, bytes_of(rows), bytes_of(found.gradients));
}

py::bytes clearances(const World& world, const py::buffer& qs, size_t count, double limit,
                     size_t threads) {
  constexpr size_t kChunk = 4;
  require(limit >= 0, "bad distance options");
  const Joints joints(*world.model->chain, qs, count);
  const size_t width = world.model->chain->variable_count;
  std::vector<double> least(count);
  const auto work = [&](size_t first, size_t rows, Watchdog& watchdog) {
    queries().clearances(world, joints.data() + first * width, rows, limit, watchdog,
                         &least[first]);
  };
  without_gil([&] { for_chunks(count, kChunk, threads, Watchdog(poll_signals), work); });
  return bytes_of(least);
}

void bind_distances(WorldClass& world) {
  world.def("distances", bind::distances).def("clearances", bind::clearances);
}

}  // namespace vrc::bind
