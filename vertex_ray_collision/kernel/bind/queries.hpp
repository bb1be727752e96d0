// The queries on a world, for Python.
#pragma once

#include <atomic>
#include <future>

#include "common.hpp"

namespace vrc::bind {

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
  require(a != b && world.holds(a) && world.holds(b), "no such pair of bodies");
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
  require(margin >= 10 * kTouch, "bad sweep options");
  py::list rows;
  for (const Impact& impact : without_gil([&] { return queries().sweep(before, after, margin); }))
    rows.append(to_tuple(impact));
  return rows;
}

void bind_queries(WorldClass& world) {
  world.def("is_colliding", is_colliding)
      .def("check_batch", check_batch)
      .def("contacts", bind::contacts)
      .def("nearest", bind::nearest)
      .def("hits", bind::hits)
      .def("first_impact", bind::first_impact)
      .def("sweep", bind::sweep);
}

}  // namespace vrc::bind
