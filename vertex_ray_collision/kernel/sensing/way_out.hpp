// A link that stands in a shadow must be able to leave it, but not to go deeper, nor into another.
#pragma once

#include "shadow_cells.hpp"

namespace vrc::VRC_ISA {

// How deep places lie in a shadow, in blocks that are wide enough to close the gaps between rays.
class ShadowDepths {
 public:
  explicit ShadowDepths(const ShadowCells& shadow)
      : cells_(shadow.cells), to_places_(shadow.grid.places_from(Transform{})) {
    VoxelSet::Addresses addresses;
    for (const Vec3& place : shadow.suspects)
      cells_.add(VoxelKeys(Places(to_places_ * place)), 1, addresses);
  }

  // The fewest blocks along an axis to the outside, or some number above `most`.
  [[gnu::flatten]] int at(const Vec3& point, int most = Grid::kSize) const {
    const Place place = Places(to_places_ * point)[0];
    for (int depth = 1; depth <= most; ++depth)
      for (int axis = 0; axis < 3; ++axis)
        for (const int blocks : {-depth, depth}) {
          Place beside = place;
          beside[axis] += uint32_t(blocks * kBlock);
          if (is_outside(beside)) return depth;
        }
    return most + 1;
  }

 private:
  static constexpr int kBlock = 2 << Grid::kVoxelBits;  // steps; eight bits in a row of a brick

  bool is_outside(const Place& place) const {
    const VoxelKeys key(1, [&](size_t) { return place; });
    return uint8_t(cells_.voxels_around(key, 0) >> key.bit[0] / 8 * 8) == 0;
  }

  VoxelSet cells_;
  const Transform to_places_;
};

// Drops the cells that such a link touches. Around it, it drops those that lie no deeper, unless
// they were there before the link came to stand in a shadow.
inline void open_ways_out(const World& world, const ShadowOptions& options, const Shadow& before,
                          Shadow& after, ShadowCells& shadow) {
  constexpr double kRoom = 0.1;  // metres
  const double radius = kHalfDiagonal * options.cell;
  const auto must_keep_out = [&](uint32_t slot) {
    const std::vector<uint32_t>& touching = options.touching;
    return !world.body(slot).is_obstacle &&
           std::find(touching.begin(), touching.end(), slot) == touching.end();
  };
  const ShadowDepths depths(shadow);
  const ShadowCells whole = shadow;  // a link also stands in what another link has dropped
  for (const KnownBody& link : known_bodies(world, Transform{}, must_keep_out)) {
    int deepest = 0;
    whole.for_near(link.bounds, radius, [&](const Vec3& center) {
      const int depth = depths.at(center);
      if (depth > deepest && link.place_near(center, radius)) deepest = depth;
    });
    if (!deepest) continue;
    const auto entry = before.on_entry.find(link.slot);
    const auto& earlier = after.on_entry[link.slot] =
        entry == before.on_entry.end() ? before.cloud : entry->second;
    std::optional<KnownBody> on_entry;
    if (earlier) on_entry.emplace(*earlier, earlier->mesh_from_shape);
    shadow.drop_near(link.bounds, max(radius, kRoom), [&](const Vec3& center) {
      if (depths.at(center, deepest) > deepest) return false;
      const bool was_there = on_entry && on_entry->place_near(center, 0);
      return link.is_near(center, was_there ? radius : max(radius, kRoom));
    });
  }
}

}  // namespace vrc::VRC_ISA
