// A link that stands in a shadow must be able to leave it, but not to go deeper, nor into another.
#pragma once

#include "body_filter.hpp"

namespace vrc::VRC_ISA {

// How deep places lie in a shadow, in blocks that are wide enough to close the gaps between rays.
class ShadowDepths {
 public:
  ShadowDepths(const std::vector<Vec3>& centers, double block) : block_(block) {
    for (const Vec3& center : centers)
      if (const uint64_t key = key_of(center); keys_.empty() || key != keys_.back())
        keys_.push_back(key);
    std::sort(keys_.begin(), keys_.end());
  }

  // The fewest blocks along an axis to the outside.
  int at(const Vec3& place) const {
    for (int depth = 1;; ++depth)
      for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}})
        for (const double way : {-depth * block_, depth * block_})
          if (!std::binary_search(keys_.begin(), keys_.end(), key_of(place + axis * way)))
            return depth;
  }

 private:
  uint64_t key_of(const Vec3& place) const {
    const auto bits = [&](int axis) {
      return uint64_t(int64_t(std::floor(place[axis] / block_))) % (1 << 21);
    };
    return bits(0) << 42 | bits(1) << 21 | bits(2);
  }

  const double block_;
  std::vector<uint64_t> keys_;
};

// Drops the cells that such a link touches. Around it, it drops those that lie no deeper, unless
// they were there before the link came to stand in a shadow.
inline void open_ways_out(const World& world, const ShadowOptions& options, const Shadow& before,
                          Shadow& after, std::vector<Vec3>& centers) {
  constexpr double kRoom = 0.1;  // metres
  const double radius = kHalfDiagonal * options.cell;
  const auto must_keep_out = [&](uint32_t slot) {
    const std::vector<uint32_t>& touching = options.touching;
    return !world.body(slot).is_obstacle &&
           std::find(touching.begin(), touching.end(), slot) == touching.end();
  };
  std::optional<ShadowDepths> depths;
  std::vector<bool> is_dropped(centers.size());
  for (const KnownBody& link : known_bodies(world, Transform{}, must_keep_out)) {
    const auto is_within = [&](size_t i, double reach) {
      return link.bounds.gap({centers[i], centers[i]}) <= reach &&
             link.place_near(centers[i], reach);
    };
    int deepest = 0;
    for (size_t i = 0; i < centers.size(); ++i) {
      if (!is_within(i, radius)) continue;
      if (!depths) depths.emplace(centers, 2 * options.cell);
      deepest = std::max(deepest, depths->at(centers[i]));
      is_dropped[i] = true;
    }
    if (!deepest) continue;
    const auto entry = before.on_entry.find(link.slot);
    const auto& earlier = after.on_entry[link.slot] =
        entry == before.on_entry.end() ? before.cloud : entry->second;
    const auto was_there = [&](const Vec3& center) {
      return earlier && !earlier->cloud->points.empty() &&
             KnownBody(*earlier, earlier->mesh_from_shape).place_near(center, 0);
    };
    for (size_t i = 0; i < centers.size(); ++i)
      if (!is_dropped[i] && is_within(i, kRoom))
        is_dropped[i] = depths->at(centers[i]) <= deepest && !was_there(centers[i]);
  }
  size_t count = 0;
  for (size_t i = 0; i < centers.size(); ++i)
    if (!is_dropped[i]) centers[count++] = centers[i];
  centers.resize(count);
}

}  // namespace vrc::VRC_ISA
