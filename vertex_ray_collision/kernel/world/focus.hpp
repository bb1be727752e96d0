// Narrows a world's queries to the pairs that one arm answers for.
#pragma once

#include "body.hpp"

namespace vrc {

struct Focus {
  std::vector<bool> moved;   // by slot; a pair counts if one of its bodies is among these
  std::vector<bool> across;  // and, if there are any, exactly one among these

  bool moves(uint32_t slot) const { return slot < moved.size() && moved[slot]; }

  bool keeps(BodyPair pair) const {
    const auto is_across = [&](uint32_t slot) { return slot < across.size() && across[slot]; };
    return (moves(pair.a) || moves(pair.b)) &&
           (across.empty() || is_across(pair.a) != is_across(pair.b));
  }
};

}  // namespace vrc
