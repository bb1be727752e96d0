// The pairs of bodies that a step of the guard has measured.
#pragma once

#include <map>
#include <string>

#include "vectors.hpp"

namespace vrc::control {

// The names of two bodies. Unlike their slots, those hold from one scene to the next.
struct NamePair {
  std::string a, b;

  bool operator==(const NamePair& other) const { return a == other.a && b == other.b; }
  bool operator<(const NamePair& other) const {
    const int order = a.compare(other.a);
    return order ? order < 0 : b < other.b;
  }
};

struct NearPair {
  NamePair pair;
  double distance, padding;
  bool has_own_padding;
  Vector normal, gradient;  // both are 0 for an overlap whose depth was not measured
};

using NearPairs = std::vector<NearPair>;
using ByPair = std::map<NamePair, double>;

}  // namespace vrc::control
