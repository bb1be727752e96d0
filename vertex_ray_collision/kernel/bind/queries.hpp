// The queries on a world, for Python.
#pragma once

#include "batches.hpp"

namespace vrc::bind {

bool is_colliding(const World& world, const py::buffer& q) {
  const JointValues joints(*world.model->chain, q);
  uint8_t colliding = 1;
  without_gil([&] { queries().any_contact(world, joints.data(), 1, &colliding); });
  return colliding;
}

py::bytes check_batch(const World& world, const py::buffer& qs, size_t count, size_t threads) {
  constexpr size_t kChunk = 32;
  const JointValues joints(*world.model->chain, qs, count);
  std::vector<uint8_t> colliding(count, 1);
  const size_t width = world.model->chain->variable_count;
  const auto work = [&](size_t first, size_t rows, Watchdog&) {
    queries().any_contact(world, joints.data() + first * width, rows, &colliding[first]);
  };
  without_gil([&] { for_each_chunk(count, kChunk, threads, Watchdog(poll_signals), work); });
  return bytes_of(colliding);
}

py::list contacts(const World& world, const py::object& q) {
  const JointValues joints(*world.model->chain, q);
  py::list pairs;
  for (const BodyPair& pair : without_gil([&] { return queries().contacts(world, joints.data()); }))
    pairs.append(py::make_tuple(pair.a, pair.b));
  return pairs;
}

py::list nearest(const World& world, const py::object& q, double limit, size_t count) {
  require(count > 0, "ask for at least one pair");
  const JointValues joints(*world.model->chain, q);
  py::list rows;
  for (const NearestPair& s :
       without_gil([&] { return queries().nearest(world, joints.data(), limit, count); }))
    rows.append(py::make_tuple(s.bodies.a, s.bodies.b, s.distance,
                               bytes_of(std::vector<Vec3>{s.points[0], s.points[1]})));
  return rows;
}

py::bytes hits(const World& world, const py::object& q, uint32_t a, uint32_t b) {
  require(a != b && world.holds(a) && world.holds(b), "no such pair of bodies");
  const JointValues joints(*world.model->chain, q);
  return bytes_of(without_gil([&] { return queries().hits(world, joints.data(), {a, b}); }));
}

void bind_queries(WorldClass& world) {
  world.def("is_colliding", is_colliding)
      .def("check_batch", check_batch)
      .def("contacts", bind::contacts)
      .def("nearest", bind::nearest)
      .def("hits", bind::hits);
}

}  // namespace vrc::bind
