#include "flood_fill.hpp"

namespace vrc {
namespace {

constexpr double kCellsAcross = 48;  // for a cube; other boxes get as many columns
constexpr double kMostCellsAlong = 512;
constexpr double kMargin = 3.3;  // in cells; not whole, so that flat sides fall within a cell
static_assert(kCellsAcross + 2 * kMargin + 2 < std::min(CellSet::kHeight, CellSet::kMostWidth));

// The flood is run with the walls thickened by `sealed` cells. A space that it misses is enclosed
// if it is somewhere over `room` cells from every wall, and so far wider than any way in.
struct Pass {
  int sealed, room;
};
constexpr Pass kPasses[] = {{0, 2}, {1, 3}, {2, 7}};

}  // namespace

FloodFill::FloodFill(const std::vector<Vec3>& vertices, const std::vector<Face>& faces,
                     const Vec3& half) {
  std::sort(axes_.begin(), axes_.end(), [&](int a, int b) { return half[a] > half[b]; });
  const Vec3 size = Vec3{half[axes_[0]], half[axes_[1]], half[axes_[2]]} * 2;
  cell_size_ =
      std::max({std::sqrt(size.x * size.y) / kCellsAcross, size.x / kMostCellsAlong, kTouch});
  center_ = size * (0.5 / cell_size_) + Vec3{kMargin, kMargin, kMargin};

  CellSet walls(int(2 * center_.x) + 1, int(2 * center_.y) + 1);
  enclosed_ = walls;
  for (const Face& f : faces)
    walls.add({to_cells(vertices[f[0]]), to_cells(vertices[f[1]]), to_cells(vertices[f[2]])});

  for (const Pass& pass : kPasses) {
    const CellSet free = ~walls.grown(pass.sealed);
    const CellSet flooded = free.reached_from(walls.margin());
    const CellSet rooms = ~(walls.grown(pass.room) | flooded | enclosed_);
    if (pass.sealed == 1) outside_narrow_gaps_ = flooded;
    // A later pass gives up detail, so it counts only if it finds more.
    if (pass.sealed > 0 && rooms.empty()) continue;
    sealed_ = pass.sealed;
    outside_ = flooded;
    enclosed_ = enclosed_ | free.reached_from(rooms);
  }
}

void FloodFill::close_narrow_gaps() {
  if (sealed_ == 0) {
    outside_ = outside_narrow_gaps_;
    sealed_ = 1;
  }
  outside_narrow_gaps_ = {};
}

}  // namespace vrc
