// A set of cells in a grid that is at most 64 cells wide and high, one word to a column.
#pragma once

#include <vector>

#include "../math.hpp"

namespace vrc {

// Coordinates are in cells. The outermost columns, and the lowest and highest cell of the others,
// are a margin that triangles must stay out of.
class CellSet {
 public:
  static constexpr int kHeight = 64, kMostWidth = 64;

  CellSet() = default;
  CellSet(int length, int width)
      : length_(length), width_(width), columns_(size_t(length) * size_t(width)) {}

  bool covers(const Vec3& p) const {
    return p.x >= 0 && p.x < length_ && p.y >= 0 && p.y < width_ && p.z >= 0 && p.z < kHeight;
  }
  // The grid must cover the point.
  bool has(const Vec3& p) const { return columns_[index(int(p.x), int(p.y))] >> int(p.z) & 1; }
  bool empty() const;
  size_t bytes() const { return columns_.capacity() * sizeof(uint64_t); }

  // Adds every cell that the triangle touches.
  void add(const std::array<Vec3, 3>& triangle);

  CellSet operator~() const;
  CellSet operator&(const CellSet& other) const;
  CellSet operator|(const CellSet& other) const;
  // With all cells up to `steps` away along each axis.
  CellSet grown(int steps) const;
  // The cells of this set that a path within it connects to `seeds`.
  CellSet reached_from(const CellSet& seeds) const;
  // The margin of this grid.
  CellSet margin() const;

 private:
  size_t index(int x, int y) const { return size_t(x) * size_t(width_) + size_t(y); }
  // A flat, convex quadrilateral that lies in the layer of cells at `x`.
  void add_convex(int x, const std::array<Vec3, 4>& corners);

  int length_ = 0, width_ = 0;
  std::vector<uint64_t> columns_;
};

}  // namespace vrc
