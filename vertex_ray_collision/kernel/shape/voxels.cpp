#include "voxels.hpp"

namespace vrc {
namespace {

constexpr uint64_t kAll = ~uint64_t{0};

// What is left of a triangle after a few cuts.
struct Polygon {
  std::array<Vec3, 12> corners;
  size_t count = 0;

  void add(const Vec3& corner) {
    if (count < corners.size()) corners[count++] = corner;
  }
  Box bounds() const {
    Box box;
    for (size_t i = 0; i < count; ++i) box.add(corners[i]);
    return box;
  }
};

// Calls visit(cell, slice) with the part of the polygon in each layer of cells along an axis.
template <int kAxis, class Visit>
void for_slices(const Polygon& whole, Visit visit) {
  const Box bounds = whole.bounds();
  const int last = int(bounds.high[kAxis]);
  Polygon halves[2] = {whole}, slice;
  Polygon *rest = &halves[0], *beyond = &halves[1];
  for (int cell = int(bounds.low[kAxis]); cell < last; ++cell) {
    slice.count = beyond->count = 0;
    for (size_t i = 0; i < rest->count; ++i) {
      const Vec3 &from = rest->corners[i], &to = rest->corners[i + 1 < rest->count ? i + 1 : 0];
      const double start = from[kAxis] - (cell + 1), end = to[kAxis] - (cell + 1);
      (start < 0 ? slice : *beyond).add(from);
      if ((start < 0) == (end < 0)) continue;
      const Vec3 cut = from + (to - from) * (start / (start - end));
      slice.add(cut);
      beyond->add(cut);
    }
    if (slice.count) visit(cell, slice);
    std::swap(rest, beyond);
  }
  if (rest->count) visit(last, *rest);
}

// The runs of bits in `free` that hold a bit of `seeds` (a Kogge-Stone fill, both ways).
uint64_t runs_with(uint64_t seeds, uint64_t free) {
  uint64_t up = free, down = free;
  for (int shift = 1; shift < Voxels::kHeight; shift *= 2) {
    seeds |= (up & seeds << shift) | (down & seeds >> shift);
    up &= up << shift;
    down &= down >> shift;
  }
  return seeds;
}

}  // namespace

bool Voxels::empty() const {
  return std::all_of(columns_.begin(), columns_.end(), [](uint64_t bits) { return bits == 0; });
}

void Voxels::fill(int x, int y, double low, double high) {
  columns_[index(x, y)] |= kAll << int(low) & kAll >> (kHeight - 1 - int(high));
}

void Voxels::add(const std::array<Vec3, 3>& triangle) {
  Box box;
  for (const Vec3& corner : triangle) box.add(corner);
  if (largest(box.high - box.low) < 1) {  // so small that its box will do
    for (int x = int(box.low.x); x <= int(box.high.x); ++x)
      for (int y = int(box.low.y); y <= int(box.high.y); ++y) fill(x, y, box.low.z, box.high.z);
    return;
  }
  for_slices<0>({{triangle[0], triangle[1], triangle[2]}, 3}, [&](int x, const Polygon& strip) {
    for_slices<1>(strip, [&](int y, const Polygon& piece) {
      const Box bounds = piece.bounds();
      fill(x, y, bounds.low.z, bounds.high.z);
    });
  });
}

Voxels Voxels::operator~() const {
  Voxels result = *this;
  for (uint64_t& bits : result.columns_) bits = ~bits;
  return result;
}

Voxels Voxels::operator&(const Voxels& other) const {
  Voxels result = *this;
  for (size_t i = 0; i < columns_.size(); ++i) result.columns_[i] &= other.columns_[i];
  return result;
}

Voxels Voxels::operator|(const Voxels& other) const { return ~(~*this & ~other); }

Voxels Voxels::grown(int steps) const {
  Voxels result = *this;
  std::vector<uint64_t>& columns = result.columns_;
  for (int step = 0; step < steps; ++step) {
    for (uint64_t& bits : columns) bits |= bits << 1 | bits >> 1;
    // A step that wraps into the next row only joins one margin to another.
    for (const size_t stride : {size_t{1}, size_t(width_)}) {
      for (size_t i = 0; i + stride < columns.size(); ++i) columns[i] |= columns[i + stride];
      for (size_t i = columns.size() - 1; i >= stride; --i) columns[i] |= columns[i - stride];
    }
  }
  return result;
}

Voxels Voxels::reached_from(const Voxels& seeds) const {
  Voxels reached(length_, width_);
  std::vector<size_t> pending;
  const auto offer = [&](size_t i, uint64_t bits) {
    if (i >= columns_.size()) return;
    const uint64_t fresh = bits & columns_[i] & ~reached.columns_[i];
    if (!fresh) return;
    reached.columns_[i] |= runs_with(fresh, columns_[i]);
    pending.push_back(i);
  };
  for (size_t i = 0; i < columns_.size(); ++i) offer(i, seeds.columns_[i]);
  while (!pending.empty()) {
    const size_t i = pending.back();
    pending.pop_back();
    for (const size_t next : {i - 1, i + 1, i - size_t(width_), i + size_t(width_)})
      offer(next, reached.columns_[i]);
  }
  return reached;
}

Voxels Voxels::margin() const {
  Voxels result(length_, width_);
  for (int x = 0; x < length_; ++x)
    for (int y = 0; y < width_; ++y) {
      const bool outermost = x == 0 || y == 0 || x == length_ - 1 || y == width_ - 1;
      result.columns_[index(x, y)] = outermost ? kAll : ~(kAll << 1 & kAll >> 1);
    }
  return result;
}

}  // namespace vrc
