#include "weld.hpp"

#include <cstring>

#include "../large_vector.hpp"

namespace vrc {
namespace {

uint64_t hash(const Vec3& v) {
  uint64_t mixed = 0;
  for (double coordinate : {v.x + 0.0, v.y + 0.0, v.z + 0.0}) {  // adding 0 turns -0 into 0
    uint64_t bits;
    std::memcpy(&bits, &coordinate, sizeof bits);
    mixed = (mixed ^ bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15u;
    mixed ^= mixed >> 29;
  }
  return mixed;
}

}  // namespace

void weld(std::vector<Vec3>& vertices, std::vector<Face>& faces) {
  constexpr uint32_t kNone = ~0u;
  constexpr size_t kLookAhead = 24;  // a large table is not in the cache
  auto renumbered = large_vector(vertices.size(), kNone);
  for (const Face& face : faces)
    for (uint32_t v : face) renumbered[v] = 0;
  size_t slots = 16;
  while (slots < 2 * vertices.size()) slots *= 2;
  auto table = large_vector(slots, kNone);
  uint32_t kept = 0;
  for (size_t v = 0; v < vertices.size(); ++v) {
    if (v + kLookAhead < vertices.size())
      __builtin_prefetch(&table[hash(vertices[v + kLookAhead]) & (slots - 1)]);
    if (renumbered[v] == kNone) continue;
    const Vec3 p = vertices[v];
    size_t slot = hash(p) & (slots - 1);
    while (table[slot] != kNone && largest(abs(vertices[table[slot]] - p)) != 0)
      slot = (slot + 1) & (slots - 1);
    if (table[slot] == kNone) {
      vertices[kept] = p;
      table[slot] = kept++;
    }
    renumbered[v] = table[slot];
  }
  vertices.resize(kept);
  vertices.shrink_to_fit();
  for (Face& face : faces)
    for (uint32_t& v : face) v = renumbered[v];
}

}  // namespace vrc
