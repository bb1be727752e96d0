// A seen surface has something behind it: the space there that no sensor has seen free.
#pragma once

#include "depth_map.hpp"
#include "shadow_rays.hpp"
#include "voxel_cloud.hpp"
#include "way_out.hpp"

namespace vrc::VRC_ISA {

inline uint64_t key_in_world(const Grid& grid, const Brick& brick) {
  const auto bits = [&](int axis) {
    const auto first = int64_t(grid.corner[axis] / (1 << Grid::kBrickBits));
    return uint64_t(first + brick.index(axis)) % (1 << 21);
  };
  return bits(0) << 42 | bits(1) << 21 | bits(2);
}

// Each sensor vouches for a cell from when it sees it free until it finds it behind an obstacle.
// So a wrist camera need not keep it in view. Returns those that it vouches for now, by brick.
[[gnu::flatten]] inline std::vector<uint64_t> vouched_for(const ShadowCells& shadow,
                                                          const View& view,
                                                          const WorldBricks& before) {
  const Grid& grid = shadow.grid;
  const std::array<Vec3, 64> offsets = Brick::offsets(grid.voxel());
  const Transform& pose = view.world_from_sensor;
  const PointBatch turned(kBatchSize, [&](size_t i) { return pose.rotation.undo(offsets[i]); });
  const DepthMap depths(view);
  std::vector<uint64_t> vouched;
  for (const Brick& brick : shadow.cells) {
    const Vec3 corner = pose.undo(grid.point_at(brick.corner()));
    const Directions centers(PointBatch(kBatchSize, [&](size_t i) { return corner + turned[i]; }));
    const Returns nearest = depths.nearest_around(centers, float(grid.voxel() / 2), brick.voxels);
    const uint64_t is_sure =
        points_where(kBatchSize, [&](size_t i) { return nearest.labels[i] < Label::kFringe; });
    const uint64_t seen_free = is_sure & nearest.beyond(0.0);
    const auto found = before.find(key_in_world(grid, brick));
    const uint64_t earlier = found == before.end() ? 0 : found->second;
    vouched.push_back(brick.voxels & (seen_free | (earlier & ~nearest.with(Label::kKept))));
  }
  return vouched;
}

inline void drop_seen_free(const std::vector<View>& views, const Shadow& before, Shadow& after,
                           ShadowCells& shadow) {
  // A sensor that has gone sees nothing, and keeps vouching.
  after.seen_free.resize(std::max(views.size(), before.seen_free.size()));
  std::vector<std::vector<uint64_t>> vouched;
  const WorldBricks none;
  for (size_t i = 0; i < after.seen_free.size(); ++i)
    vouched.push_back(vouched_for(shadow, i < views.size() ? views[i] : View{},
                                  i < before.seen_free.size() ? before.seen_free[i] : none));
  for (size_t i = 0; i < vouched.size(); ++i) {
    auto cells = vouched[i].begin();
    for (Brick& brick : shadow.cells) {
      if (*cells) after.seen_free[i].emplace(key_in_world(shadow.grid, brick), *cells);
      brick.voxels &= ~*cells++;
    }
  }
}

// What lies among the points of a grasped thing is that thing, and must not pin it down.
inline void clear_within_held(const World& world, double radius, ShadowCells& shadow) {
  const auto is_robot = [&](uint32_t slot) { return !world.body(slot).is_obstacle; };
  for (const KnownBody& body : known_bodies(world, Transform{}, is_robot)) {
    if (!body.shape->cloud) continue;
    shadow.drop_near(body.bounds, radius, [&](const Vec3& center) {
      return in_bounds(*body.shape, body.pose.undo(center)) && body.place_near(center, radius);
    });
  }
}

inline Shadow cast_shadow(const World& world, const VoxelMemory& memory,
                          const std::vector<View>& views, const ShadowOptions& options,
                          const Shadow& before) {
  Shadow after;
  ShadowCells shadow = cells_behind(world, memory, options);
  drop_seen_free(views, before, after, shadow);
  for (const Vec3& place : memory.suspects) {
    const auto is_free_in = [&](const View& view) {
      return sees_free(view, place, options.cell / 2);
    };
    if (options.reach.holds(place) && std::none_of(views.begin(), views.end(), is_free_in))
      shadow.suspects.push_back(place);
  }
  open_ways_out(world, options, before, after, shadow);
  clear_within_held(world, kHalfDiagonal * options.cell, shadow);
  after.cloud = cloud_of(shadow.cells, shadow.grid, shadow.suspects);
  return after;
}

}  // namespace vrc::VRC_ISA
