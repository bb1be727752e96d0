// A coarse map of the space around a mesh, from a flood fill that starts outside. It knows nothing
// of how the triangles are connected or wound.
#pragma once

#include "cell_set.hpp"

namespace vrc {

// Cells at the surface, and those in spaces only a few cells wide, are unknown.
enum class Space { kUnknown, kOutside, kEnclosed };

class FloodFill {
 public:
  // The faces lie in a box of half extents `half` about the origin.
  FloodFill(const std::vector<Vec3>& vertices, const std::vector<Face>& faces, const Vec3& half);

  // From now on, what lies behind a gap of up to about three cells is not outside, even if it is no
  // wider than the gap.
  void close_narrow_gaps();

  Space at(const Vec3& point) const {
    const Vec3 cell = to_cells(point);
    if (!outside_.covers(cell) || outside_.has(cell)) return Space::kOutside;
    return enclosed_.has(cell) ? Space::kEnclosed : Space::kUnknown;
  }

  // The first known space on a straight way that crosses no face.
  Space along(const Vec3& start, const Vec3& direction, double length) const {
    Space space = Space::kUnknown;
    for (double t = 0; t < length && space == Space::kUnknown; t += cell_size_)
      space = at(start + direction * t);
    return space;
  }

  double cell_size() const { return cell_size_; }
  // No wider way leads into what is enclosed.
  double widest_crack() const { return (2 * sealed_ + 3) * cell_size_; }
  bool encloses_any() const { return !enclosed_.empty(); }
  size_t bytes() const { return outside_.bytes() + enclosed_.bytes(); }

 private:
  Vec3 to_cells(const Vec3& point) const {
    return Vec3{point[axes_[0]], point[axes_[1]], point[axes_[2]]} * (1 / cell_size_) + center_;
  }

  std::array<int, 3> axes_{0, 1, 2};  // of the mesh, longest first
  double cell_size_;
  int sealed_ = 0;  // cells by which the walls were thickened
  Vec3 center_;     // in cells
  CellSet outside_, enclosed_;
  CellSet outside_narrow_gaps_;  // until close_narrow_gaps takes it
};

}  // namespace vrc
