// Gathers the queries of one instruction set, VRC_ISA.
#pragma once

#include "contacts.hpp"
#include "hits.hpp"
#include "motion.hpp"

namespace vrc::VRC_ISA {

constexpr Queries table(const char* name) {
  return {name, any_contact, contacts, nearest, hits, first_impact, sweep, rays, encloses};
}

}  // namespace vrc::VRC_ISA
