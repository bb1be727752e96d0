// A seen surface has something behind it: the space there that no sensor has seen free.
#pragma once

#include "depth_map.hpp"
#include "way_out.hpp"

namespace vrc::VRC_ISA {

// The cells that the rays through a memory's voxels pass behind them, up to a modelled obstacle.
// They are the voxels of a coarser grid, and one ray starts in each.
inline std::vector<Place> cells_behind(const World& world, const VoxelMemory& memory,
                                       const Grid& grid, const ShadowOptions& options) {
  const std::vector<KnownBody> obstacles =
      known_bodies(world, Transform{}, [&](uint32_t slot) { return world.body(slot).is_obstacle; });
  const Transform to_places = grid.places_from(Transform{});
  const Reach sources{options.reach.center, options.reach.radius + options.length};
  VoxelSet starts, passed;
  starts.clear();
  passed.clear();
  std::vector<uint32_t> addresses;
  std::vector<Place> cells;
  for (const Voxel& voxel : memory.voxels) {
    const Vec3 place{double(voxel.x), double(voxel.y), double(voxel.z)};
    const Vec3 start = (memory.grid.corner + place) * memory.grid.step;
    const Vec3 ray{double(voxel.ray[0]), double(voxel.ray[1]), double(voxel.ray[2])};
    if (!sources.holds(start) || dot(ray, ray) == 0) continue;
    double xyz[3 * PointBatch::kSize];
    std::memcpy(xyz, &start, sizeof(start));
    addresses.clear();
    if (!starts.add(Places(xyz, 1, to_places).keys(), 1, addresses)) continue;

    const Vec3 way = unit(ray), end = start + way * options.length;
    double length = options.length;
    for (const KnownBody& body : obstacles)
      if (body.bounds.gap({min(start, end), max(start, end)}) <= 0)
        if (const auto crossing = body.crossing(start, way, length)) length = crossing->distance;
    for (double along = options.cell; along <= length;) {
      size_t count = 0;
      for (; along <= length && count < PointBatch::kSize; along += options.cell)
        if (const Vec3 point = start + way * along; options.reach.holds(point))
          std::memcpy(xyz + 3 * count++, &point, sizeof(point));
      if (!count) continue;
      const Places places(xyz, count, to_places);
      for (uint64_t added = passed.add(places.keys(), PointBatch::first(count), addresses);
           added;) {
        const size_t i = pop_point(added);
        cells.push_back({places.x[i], places.y[i], places.z[i]});
      }
    }
  }
  return cells;
}

// Each sensor vouches for a place from when it sees it free until it finds it behind an obstacle.
// So a wrist camera need not keep it in view. `vouching` has a bit for each.
inline uint32_t vouching_for(const Vec3& place, double radius, const std::vector<View>& views,
                             const std::vector<DepthMap>& depths, uint32_t vouching) {
  for (size_t i = 0; i < views.size(); ++i) {
    const Vec3 point = views[i].world_from_sensor.undo(place);
    const auto nearest = depths[i].nearest_around(point, radius);
    if (!nearest || nearest->label >= Label::kFringe) continue;
    if (nearest->range > norm(point))
      vouching |= 1u << i;
    else if (nearest->label == Label::kKept)
      vouching &= ~(1u << i);
  }
  return vouching;
}

// What lies among the points of a grasped thing is that thing, and must not pin it down.
inline void clear_within_held(const World& world, double radius, std::vector<Vec3>& centers) {
  const auto is_robot = [&](uint32_t slot) { return !world.body(slot).is_obstacle; };
  for (const KnownBody& body : known_bodies(world, Transform{}, is_robot)) {
    if (!body.shape->cloud) continue;
    const auto is_within = [&](const Vec3& center) {
      const bool is_in_box = largest(abs(body.pose.undo(center)) - body.shape->half) <= 0;
      return is_in_box && body.place_near(center, radius);
    };
    centers.erase(std::remove_if(centers.begin(), centers.end(), is_within), centers.end());
  }
}

inline Shadow cast_shadow(const World& world, const VoxelMemory& memory,
                          const std::vector<View>& views, const ShadowOptions& options,
                          const Shadow& before) {
  const Grid grid(options.reach.center, options.cell);
  const std::vector<DepthMap> depths(views.begin(), views.end());
  Shadow after;
  std::vector<Vec3> centers;
  for (const Place& cell : cells_behind(world, memory, grid, options)) {
    const auto index = [&](int axis) { return double(cell[axis] >> Grid::kVoxelBits); };
    const Vec3 corner =
        Vec3{index(0), index(1), index(2)} + grid.corner * (1.0 / (1 << Grid::kVoxelBits));
    const Vec3 center = (corner + Vec3{0.5, 0.5, 0.5}) * options.cell;
    const auto bits = [&](int axis) { return uint64_t(int64_t(corner[axis])) % (1 << 21); };
    const uint64_t key = bits(0) << 42 | bits(1) << 21 | bits(2);
    const auto& earlier = before.seen_free;
    const auto found = std::lower_bound(earlier.begin(), earlier.end(), std::pair(key, 0u));
    const uint32_t vouched = found != earlier.end() && found->first == key ? found->second : 0;
    if (const uint32_t vouching = vouching_for(center, options.cell / 2, views, depths, vouched))
      after.seen_free.emplace_back(key, vouching);
    else
      centers.push_back(center);
  }
  for (const Vec3& place : memory.suspects)
    if (options.reach.holds(place) && !vouching_for(place, options.cell / 2, views, depths, 0))
      centers.push_back(place);
  std::sort(after.seen_free.begin(), after.seen_free.end());
  const double radius = kHalfDiagonal * options.cell;
  open_ways_out(world, options, before, after, centers);
  clear_within_held(world, radius, centers);
  after.cloud = std::make_shared<Shape>(std::move(centers), radius);
  return after;
}

}  // namespace vrc::VRC_ISA
