// Gathers the queries of one instruction set, VRC_ISA.
#pragma once

#include "../sensing/arrivals.hpp"
#include "../sensing/shadow.hpp"
#include "../sensing/trace.hpp"
#include "../sensing/update.hpp"
#include "approaches.hpp"
#include "contacts.hpp"
#include "distances.hpp"
#include "hits.hpp"
#include "motion/encounters.hpp"
#include "motion/joint_motion.hpp"
#include "motion/separation.hpp"
#include "motion/sweep.hpp"
#include "nearest.hpp"

namespace vrc::VRC_ISA {

constexpr Queries table(const char* name) {
  return {name,     any_contact, contacts,     nearest,        distances,   clearances,
          nearer,   hits,        first_impact, encounters,     unseparated, sweep,
          rays,     encloses,    take_frame,   trace_rays,     cast_shadow, seen_past,
          arrivals, contains,    first_wall,   farthest_vertex};
}

}  // namespace vrc::VRC_ISA
