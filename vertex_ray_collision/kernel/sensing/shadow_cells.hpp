// What a shadow is made of: the cells of a grid, and the suspect places along holes.
#pragma once

#include "voxel_set.hpp"

namespace vrc::VRC_ISA {

class ShadowCells {
 public:
  explicit ShadowCells(const Grid& its_grid) : grid(its_grid) {}

  // Calls visit(center) for each within `reach` of a box.
  template <class Visit>
  void for_near(const Box& box, double reach, Visit visit) const {
    for (const Brick& brick : cells)
      chosen_in(brick, box, reach, [&](const Vec3& center) {
        visit(center);
        return false;
      });
    for (const Vec3& place : suspects)
      if (box.gap({place, place}) <= reach) visit(place);
  }

  // Drops those of them for which test(center) is true.
  template <class Test>
  void drop_near(const Box& box, double reach, Test test) {
    for (Brick& brick : cells) brick.voxels &= ~chosen_in(brick, box, reach, test);
    const auto is_dropped = [&](const Vec3& place) {
      return box.gap({place, place}) <= reach && test(place);
    };
    suspects.erase(std::remove_if(suspects.begin(), suspects.end(), is_dropped), suspects.end());
  }

  Grid grid;
  VoxelSet cells;
  std::vector<Vec3> suspects;

 private:
  template <class Test>
  uint64_t chosen_in(const Brick& brick, const Box& box, double reach, Test test) const {
    const Vec3 corner = grid.point_at(brick.corner());
    if (box.gap({corner + offsets_.front(), corner + offsets_.back()}) > reach) return 0;
    uint64_t chosen = 0;
    for (uint64_t bits = brick.voxels; bits;) {
      const size_t bit = pop_point(bits);
      const Vec3 center = corner + offsets_[bit];
      chosen |= uint64_t(box.gap({center, center}) <= reach && test(center)) << bit;
    }
    return chosen;
  }

  std::array<Vec3, 64> offsets_ = Brick::offsets(grid.voxel());
};

}  // namespace vrc::VRC_ISA
