// Follows the rays through a sensor's voxels on, into the cells behind them.
#pragma once

#include "shadow_cells.hpp"

namespace vrc::VRC_ISA {

// Gathers rays in the world, and adds the cells that they pass within reach a batch at a time.
class ShadowRays {
 public:
  ShadowRays(ShadowCells& shadow, const ShadowOptions& options)
      : shadow_(shadow), options_(options), to_places_(shadow.grid.places_from(Transform{})) {}

  // It ends at a `wall` this far on, if that comes before the shadow's length.
  void add(const Vec3& start, const Vec3& way, double wall) {
    const Vec3 to_center = options_.reach.center - start;
    const double middle = dot(to_center, way), radius = options_.reach.radius;
    const double half_squared = radius * radius - dot(to_center, to_center) + middle * middle;
    if (half_squared <= 0) return;
    const double half = std::sqrt(half_squared);
    entries_[size_] = float(middle - half);
    exits_[size_] = float(min(middle + half, wall));
    const Vec3 place = to_places_ * start, rate = to_places_.rotation * way;
    for (int axis = 0; axis < 3; ++axis) {
      places_[axis][size_] = place[axis];
      rates_[axis][size_] = rate[axis];
    }
    if (++size_ == kBatchSize) flush();
  }

  [[gnu::flatten, gnu::noinline]] void flush() {
    const size_t count = std::exchange(size_, 0);
    VoxelSet::Addresses addresses;
    for (double along = options_.cell; count && along <= options_.length; along += options_.cell) {
      const uint64_t wanted = PointBatch::first(count) & lanes_where([&](size_t block) {
                                return within(entries_.block(block), float(along)) &
                                       within(float(along), exits_.block(block));
                              });
      if (!wanted) continue;
      const Places places(count, [&](size_t i) {
        return Vec3{places_[0][i], places_[1][i], places_[2][i]} +
               Vec3{rates_[0][i], rates_[1][i], rates_[2][i]} * along;
      });
      shadow_.cells.add(VoxelKeys(places), wanted, addresses);
    }
  }

 private:
  ShadowCells& shadow_;
  const ShadowOptions& options_;
  const Transform to_places_;
  double places_[3][kBatchSize], rates_[3][kBatchSize];  // in steps, and steps per metre
  Column entries_{}, exits_{};                           // metres along each
  size_t size_ = 0;
};

// The cells that the rays through a memory's voxels pass behind them, up to a modelled obstacle.
// One ray starts in each cell that has voxels.
inline ShadowCells cells_behind(const World& world, const VoxelMemory& memory,
                                const ShadowOptions& options) {
  const std::vector<KnownBody> obstacles =
      known_bodies(world, Transform{}, [&](uint32_t slot) { return world.body(slot).is_obstacle; });
  const Ball sources{options.reach.center, options.reach.radius + options.length};
  constexpr int kCellsPerBrick = 8, kVoxelsPerCell = kShadowCell * kShadowCell * kShadowCell;
  // A cell is done once it has a ray, and from the start if its brick is out of reach.
  const Ball bricks{sources.center, sources.radius + 4 * options.cell};
  std::vector<uint8_t> is_done(kCellsPerBrick * memory.bricks.size());
  for (size_t i = 0; i < memory.bricks.size(); ++i)
    std::fill_n(&is_done[kCellsPerBrick * i], kCellsPerBrick,
                !bricks.holds(memory.grid.point_at(memory.bricks[i])));

  ShadowCells shadow(Grid(options.reach.center, options.cell));
  ShadowRays rays(shadow, options);
  for (size_t i = 0; i < memory.voxels.size(); ++i) {
    uint8_t& cell_is_done = is_done[memory.addresses[i] / kVoxelsPerCell];
    if (cell_is_done) continue;
    const Voxel& voxel = memory.voxels[i];
    const Vec3 start = memory.grid.point_at({voxel.x, voxel.y, voxel.z});
    const Vec3 ray{double(voxel.ray[0]), double(voxel.ray[1]), double(voxel.ray[2])};
    if (!sources.holds(start) || dot(ray, ray) == 0) continue;
    cell_is_done = true;

    const Vec3 way = unit(ray), end = start + way * options.length;
    double wall = kInfinity;
    for (const KnownBody& body : obstacles)
      if (body.bounds.gap({min(start, end), max(start, end)}) <= 0)
        if (const auto crossing = body.crossing(start, way, min(wall, options.length)))
          wall = crossing->distance;
    rays.add(start, way, wall);
  }
  rays.flush();
  return shadow;
}

}  // namespace vrc::VRC_ISA
