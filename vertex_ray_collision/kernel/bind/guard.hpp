// The arithmetic of the guard's steps, for Python. It is too short to release the interpreter for.
#pragma once

#include <functional>

#include "../control/lookout.hpp"
#include "../control/steering.hpp"
#include "guard_types.hpp"

namespace vrc::bind::guard {

using namespace control;

// Whether an argument is for this many joints.
template <class Argument>
bool fits(size_t joints, const Argument& it) {
  const auto all = [&](const auto& rows) {
    return std::all_of(rows.begin(), rows.end(), [&](auto& row) { return fits(joints, row); });
  };
  if constexpr (std::is_arithmetic_v<Argument> || std::is_same_v<Argument, std::vector<NamePair>>)
    return true;
  else if constexpr (std::is_same_v<Argument, Rows> || std::is_same_v<Argument, NearPairs>)
    return all(it);
  else if constexpr (std::is_same_v<Argument, Dampers>)
    return all(it.rows);
  else if constexpr (std::is_same_v<Argument, NearPair> || std::is_same_v<Argument, Damper>)
    return it.gradient.size() == joints;
  else if constexpr (std::is_same_v<Argument, Scope>)
    return it.fallback.size() == joints;
  else
    return it.size() == joints;
}

template <class... Arguments>
void require_fit(size_t joints, const Arguments&... arguments) {
  require(joints > 0 && (fits(joints, arguments) && ...), "the joint values do not fit the robot");
}

// A method that first checks its arguments.
template <class Self, class... Arguments, class Call>
auto checked_call(Call call) {
  return [call](Self& self, const std::decay_t<Arguments>&... arguments) {
    require_fit(self.size(), arguments...);
    return std::invoke(call, self, arguments...);
  };
}
template <class Self, class Result, class... Arguments>
auto checked(Result (Self::*method)(Arguments...)) {
  return checked_call<Self, Arguments...>(method);
}
template <class Self, class Result, class... Arguments>
auto checked(Result (Self::*method)(Arguments...) const) {
  return checked_call<Self, Arguments...>(method);
}
template <class Self, class Result, class... Arguments>
auto checked(Result (*function)(const Self&, Arguments...)) {
  return checked_call<Self, Arguments...>(function);
}

void bind_limits(py::module_& module) {
  py::class_<JointLimits>(module, "JointLimits")
      .def(py::init([](const Rows& rows) {
        require(rows.size() == 7, "bad joint limits");
        return JointLimits{rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6]};
      }))
      .def("braking_time", checked(&JointLimits::braking_time))
      .def("accelerated", checked(&JointLimits::accelerated))
      .def("braked", checked(&JointLimits::braked))
      .def("towards", checked(&JointLimits::towards))
      .def("eased_in", checked(&JointLimits::eased_in))
      .def("room", [](JointLimits& limits, const Vector& q) {
        const Range room = checked(&JointLimits::room)(limits, q);
        return std::pair(room.low, room.high);
      });
}

void bind_tracking(py::module_& module) {
  py::class_<Tracking, std::shared_ptr<Tracking>> tracking(module, "Tracking");
  for (const auto& [name, field] :
       {std::pair("position", &Tracking::position), std::pair("measured", &Tracking::measured),
        std::pair("turns", &Tracking::turns), std::pair("offset", &Tracking::offset),
        std::pair("lag", &Tracking::lag), std::pair("doubt", &Tracking::doubt),
        std::pair("deviation", &Tracking::deviation)})
    tracking.def_readonly(name, field);
  tracking.def(py::init<const JointLimits&, std::optional<double>>())
      .def_readwrite("drifts", &Tracking::drifts)
      .def_property_readonly("still_time", &Tracking::still_time)
      .def_property(
          "velocity", [](const Tracking& self) -> const Vector& { return self.velocity; },
          [](Tracking& self, const Vector& velocity) {
            require_fit(self.size(), velocity);
            self.velocity = velocity;
          })
      .def_property_readonly("is_moving", &Tracking::is_moving)
      .def_property_readonly("has_lag", [](const Tracking& self) { return any(self.lag); })
      .def_property_readonly("settled", &Tracking::settled)
      .def_property_readonly("sent_to", &Tracking::sent_to)
      .def_property_readonly("estimate", &Tracking::estimate)
      .def_property_readonly("unfollowed", &Tracking::unfollowed)
      .def_property_readonly("fastest", &Tracking::fastest)
      .def("_restart", checked(&Tracking::restart))
      .def("_advance", checked(&Tracking::advance))
      .def("_retract", &Tracking::retract)
      .def("observe", checked(&Tracking::observe))
      .def("shows_lag", checked(&Tracking::shows_lag))
      .def("guess", checked(&Tracking::guess))
      .def("place_others", checked(&Tracking::place_others))
      .def("nearest_command", &Tracking::nearest_command)
      .def("predict", checked(predict))
      .def("predict_braking", checked(predict_braking))
      .def("curves_through", checked(curves_through))
      .def("predict_along", [](const Tracking& self, const Vector& times, const Rows& moves) {
        require_fit(self.size(), moves);
        require_fit(moves.size(), times);
        return predict_along(self, times, moves);
      });
  module.attr("NOISE") = kNoise;
}

void bind_situation(py::module_& module) {
  py::class_<Situation>(module, "Situation")
      .def(py::init([](std::shared_ptr<Tracking> tracking, const Vector& levers, double margin,
                       double dt, double overrun) {
        require(bool(tracking), "a situation needs the tracking");
        require_fit(tracking->size(), levers);
        return Situation{tracking, levers, margin, dt, overrun, Vector(levers.size())};
      }))
      .def_readonly("error", &Situation::error)
      .def_readonly("widest_error", &Situation::widest_error)
      .def_property_readonly("doubt", &Situation::doubt)
      .def_property_readonly("horizon", &Situation::horizon)
      .def("_add_doubt", checked(&Situation::add_doubt))
      .def("weigh_doubt", checked(&Situation::weigh_doubt))
      .def("duration", checked(&Situation::duration))
      .def("stops_within_limits", checked(&Situation::stops_within_limits))
      .def("within_limits", checked(&Situation::within_limits))
      .def("round_trip", checked(&Situation::round_trip));
}

void bind_lookout(py::module_& module) {
  py::class_<FloorPolicy>(module, "FloorPolicy")
      .def(py::init([](double margin, const Vector& is_movable, const Vector& levers,
                       const std::set<NamePair>& tight) {
        require_fit(levers.size(), is_movable);
        return FloorPolicy(margin, is_movable, levers, tight);
      }))
      .def_readonly("usual", &FloorPolicy::usual)
      .def_readonly("anchored", &FloorPolicy::anchored)
      .def("__contains__", [](const FloorPolicy& self, const NamePair& pair) {
        return self.usual.count(pair) > 0;
      });
  py::class_<Dampers>(module, "Dampers");
  py::class_<Lookout>(module, "Lookout")
      .def(py::init<const FloorPolicy&>())
      .def_readonly("floors", &Lookout::floors)
      .def_readonly("dampers", &Lookout::dampers)
      .def("forget", &Lookout::forget)
      .def("begin", checked(&Lookout::begin))
      .def("add", checked(&Lookout::add))
      .def("_damp_lags", checked(&Lookout::damp_lags))
      .def("_damp_sinking", checked(&Lookout::damp_sinking))
      .def("_damp_at", checked(&Lookout::damp_at))
      .def("_damp_ahead", checked(&Lookout::damp_ahead))
      .def("_damp_failure", checked(&Lookout::damp_failure))
      .def("allows", checked(&Lookout::allows))
      .def("remember", &Lookout::remember)
      .def("narrow_floors", &Lookout::narrow_floors)
      .def("directions", &Lookout::directions);
}

void bind_steering(py::module_& module) {
  py::class_<Scope>(module, "Scope");
  py::class_<Steering>(module, "Steering")
      .def(py::init<const JointLimits&>())
      .def("_begin", checked(&Steering::begin))
      .def("_slow", checked(&Steering::slow))
      .def("_sliding", checked(&Steering::sliding))
      .def("_reachable", checked(&Steering::reachable))
      .def("_works_around", checked(&Steering::works_around))
      .def("_nearest", checked(&Steering::nearest));
  module.def("unit_ball", [](const Rows& metric) {
    require_fit(metric.size(), metric);
    return unit_ball(metric);
  });
  module.def("project",
             [](const Vector& target, const Rows& ball, const Rows& rows, const Vector& bounds) {
               require_fit(ball.size(), target, ball, rows);
               require_fit(rows.size(), bounds);
               return project(target, ball, rows, bounds);
             });
}

void bind_all(py::module_& module) {
  numpy_empty = py::object(py::module_::import("numpy").attr("empty")).release();
  bind_limits(module);
  bind_tracking(module);
  bind_situation(module);
  bind_lookout(module);
  bind_steering(module);
}

}  // namespace vrc::bind::guard
