// Motion checks for Python.
#pragma once

#include "../world/closing_speed.hpp"
#include "../world/travels.hpp"
#include "batches.hpp"

namespace vrc::bind {

constexpr double kLeastMargin = 10 * kTouch;

py::tuple to_tuple(const Impact& impact) {
  return py::make_tuple(impact.bodies.a, impact.bodies.b, impact.segment, impact.fraction);
}

void require_curves(size_t count, size_t degree) {
  require(degree >= 1 && degree <= kHighestDegree && count > 0 && (count - 1) % degree == 0,
          "the path's rows are no control points of that degree");
}

// Gives the closing speed of each segment.
py::bytes closing_speeds(const World& world, const py::buffer& path, size_t count, size_t degree) {
  require_curves(count, degree);
  const Chain& chain = *world.model->chain;
  const JointValues joints(chain, path, count);
  ChainRates rates(chain);
  std::vector<double> speeds;
  for (size_t row = 0; row + degree < count; row += degree) {
    rates.set(JointCurve(joints.data() + row * chain.variable_count, chain.variable_count, degree));
    speeds.push_back(closing_speed(*world.model, rates));
  }
  return bytes_of(speeds);
}

std::map<uint32_t, double> travels(const World& world, const py::buffer& place,
                                   const py::buffer& path, size_t count) {
  require_curves(count, 1);
  const Chain& chain = *world.model->chain;
  return vrc::travels(*world.model, JointValues(chain, place).data(),
                      JointValues(chain, path, count).data(), count);
}

using FloorRow = std::tuple<uint32_t, uint32_t, double>;  // two slots, and their whole padding
using TravelRow = std::pair<uint32_t, double>;

Floors to_floors(double extra, const std::vector<FloorRow>& rows,
                 const std::vector<TravelRow>& travel) {
  require(extra >= 0 && std::isfinite(extra), "bad extra padding");
  Floors floors{extra, {}, {travel.begin(), travel.end()}};
  for (const auto& [slot, metres] : travel)
    require(metres >= 0 && std::isfinite(metres), "bad speed or duration");
  for (const auto& [a, b, floor] : rows) {
    require(std::isfinite(floor), "bad floor");
    floors.pairs[{a, b}] = floors.pairs[{b, a}] = floor;
  }
  return floors;
}

py::object first_impact(const World& world, const py::buffer& path, size_t count, double margin,
                        double timeout, bool escape, size_t degree, double extra,
                        const std::vector<FloorRow>& floor_rows,
                        const std::vector<TravelRow>& travel) {
  require_curves(count, degree);
  require(margin >= kLeastMargin && timeout >= 0, "bad motion options");
  const JointValues joints(*world.model->chain, path, count);
  Watchdog watchdog(poll_signals, timeout,
                    "the motion check ran out of time; check a shorter path or allow more");
  const Floors floors = to_floors(extra, floor_rows, travel);
  const MotionOptions options{margin, escape, degree, false, &floors};
  const auto impact = without_gil(
      [&] { return queries().first_impact(world, joints.data(), count, options, watchdog); });
  return impact ? py::object(to_tuple(*impact)) : py::none();
}

py::list unseparated(const World& world, const py::buffer& first, size_t first_count,
                     const py::buffer& second, size_t second_count, double extra,
                     const std::vector<FloorRow>& floor_rows, const py::buffer& joint_doubt,
                     double error) {
  require(first_count > 1 && second_count > 1, "a path needs two rows");
  const Chain& chain = *world.model->chain;
  const JointValues one(chain, first, first_count), other(chain, second, second_count);
  const Floors floors = to_floors(extra, floor_rows, {});
  const JointDoubt doubt{copy_of<double>(joint_doubt), error};
  require(doubt.joints.size() == chain.variable_count && error >= 0, "bad doubt");
  py::list slots;
  for (const BodyPair& pair : without_gil([&] {
         return queries().unseparated(world, one.data(), first_count, other.data(), second_count,
                                      floors, doubt);
       }))
    slots.append(py::make_tuple(pair.a, pair.b));
  return slots;
}

// `ends` holds each motion's start and then its end.
py::bytes check_motions(const World& world, const py::buffer& ends, size_t count, double margin,
                        bool escape, size_t threads) {
  require(margin >= kLeastMargin, "bad motion options");
  const JointValues joints(*world.model->chain, ends, 2 * count);
  const size_t width = 2 * world.model->chain->variable_count;
  std::vector<uint8_t> colliding(count, 1);
  const MotionOptions options{margin, escape, 1, true};
  const auto work = [&](size_t row, size_t, Watchdog& watchdog) {
    const double* path = joints.data() + row * width;
    colliding[row] = queries().first_impact(world, path, 2, options, watchdog).has_value();
  };
  without_gil([&] { for_each_chunk(count, 1, threads, Watchdog(poll_signals), work); });
  return bytes_of(colliding);
}

py::list sweep(const World& after, const World& before, double margin) {
  require(margin >= kLeastMargin, "bad sweep options");
  py::list rows;
  for (const Impact& impact : without_gil([&] { return queries().sweep(before, after, margin); }))
    rows.append(to_tuple(impact));
  return rows;
}

void bind_motions(WorldClass& world) {
  world.def("first_impact", bind::first_impact)
      .def("closing_speeds", closing_speeds)
      .def("travels", bind::travels)
      .def("unseparated", bind::unseparated)
      .def("check_motions", check_motions)
      .def("sweep", bind::sweep);
}

}  // namespace vrc::bind
