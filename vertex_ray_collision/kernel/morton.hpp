// Codes along a Morton curve, which keeps neighbours in space close together in a sorted list.
#pragma once

#include <cstdint>

namespace vrc {

constexpr int kMortonBits = 10;  // per axis
constexpr uint32_t kMortonCells = 1u << kMortonBits;

// Puts two zeros before each bit.
constexpr uint32_t spread_bits(uint32_t bits) {
  bits = (bits | bits << 16) & 0x030000ff;
  bits = (bits | bits << 8) & 0x0300f00f;
  bits = (bits | bits << 4) & 0x030c30c3;
  return (bits | bits << 2) & 0x09249249;
}

}  // namespace vrc
