#include "cell_set.hpp"

namespace vrc {
namespace {

constexpr uint64_t kAll = ~uint64_t{0};

// The cells of a column between two heights, in either order.
uint64_t cells_between(double one, double other) {
  return kAll << int(std::min(one, other)) &
         kAll >> (CellSet::kHeight - 1 - int(std::max(one, other)));
}

// Calls visit(cell, from, to) with the piece of a segment in each layer of cells along an axis.
template <int kAxis, class Visit>
void for_each_layer(Vec3 from, Vec3 to, Visit visit) {
  if (from[kAxis] > to[kAxis]) std::swap(from, to);
  const int last = int(to[kAxis]);
  Vec3 start = from;
  if (int(from[kAxis]) < last) {
    const Vec3 slope = (to - from) * (1 / (to[kAxis] - from[kAxis]));
    for (int cell = int(from[kAxis]); cell < last; ++cell) {
      const Vec3 cut = from + slope * (cell + 1 - from[kAxis]);
      visit(cell, start, cut);
      start = cut;
    }
  }
  visit(last, start, to);
}

// The runs of bits in `free` that hold a bit of `seeds` (a Kogge-Stone fill, both ways).
uint64_t runs_with(uint64_t seeds, uint64_t free) {
  uint64_t up = free, down = free;
  for (int shift = 1; shift < CellSet::kHeight; shift *= 2) {
    seeds |= (up & seeds << shift) | (down & seeds >> shift);
    up &= up << shift;
    down &= down >> shift;
  }
  return seeds;
}

}  // namespace

bool CellSet::empty() const {
  return std::all_of(columns_.begin(), columns_.end(), [](uint64_t bits) { return bits == 0; });
}

// A triangle is cut into strips along x. The outline of a strip reaches as high and as low in each
// column as the strip itself.
void CellSet::add(const std::array<Vec3, 3>& triangle) {
  Box box;
  for (const Vec3& corner : triangle) box.add(corner);
  if (largest(box.high - box.low) < 1) {  // so small that its box will do
    for (int x = int(box.low.x); x <= int(box.high.x); ++x)
      for (int y = int(box.low.y); y <= int(box.high.y); ++y)
        columns_[index(x, y)] |= cells_between(box.low.z, box.high.z);
    return;
  }
  std::array<Vec3, 3> corners = triangle;
  std::sort(corners.begin(), corners.end(), [](const Vec3& a, const Vec3& b) { return a.x < b.x; });
  const Vec3 &first = corners[0], &middle = corners[1], &last = corners[2];
  const auto across = [&](double x) {  // the point on the side that skips the middle corner
    if (x >= last.x) return last;
    return x <= first.x ? first : first + (last - first) * ((x - first.x) / (last.x - first.x));
  };
  const auto add_strip = [&](int x, const Vec3& from, const Vec3& to) {
    add_convex(x, {from, to, across(to.x), across(from.x)});
  };
  for_each_layer<0>(first, middle, add_strip);
  for_each_layer<0>(middle, last, add_strip);
  if (first.x == last.x) add_convex(int(first.x), {first, middle, last, last});
}

void CellSet::add_convex(int x, const std::array<Vec3, 4>& corners) {
  const auto [low, high] = std::minmax({corners[0].y, corners[1].y, corners[2].y, corners[3].y});
  uint64_t outline[kMostWidth];
  std::fill(outline + int(low), outline + int(high) + 1, 0);
  for (size_t i = 0; i < 4; ++i)
    for_each_layer<1>(corners[i], corners[(i + 1) % 4],
                      [&](int y, const Vec3& from, const Vec3& to) {
                        outline[y] |= cells_between(from.z, to.z);
                      });
  for (int y = int(low); y <= int(high); ++y) {
    const uint64_t up_to_highest = kAll >> __builtin_clzll(outline[y]);
    columns_[index(x, y)] |= up_to_highest & kAll << __builtin_ctzll(outline[y]);
  }
}

CellSet CellSet::operator~() const {
  CellSet result = *this;
  for (uint64_t& bits : result.columns_) bits = ~bits;
  return result;
}

CellSet CellSet::operator&(const CellSet& other) const {
  CellSet result = *this;
  for (size_t i = 0; i < columns_.size(); ++i) result.columns_[i] &= other.columns_[i];
  return result;
}

CellSet CellSet::operator|(const CellSet& other) const { return ~(~*this & ~other); }

CellSet CellSet::grown(int steps) const {
  CellSet result = *this;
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

CellSet CellSet::reached_from(const CellSet& seeds) const {
  CellSet reached(length_, width_);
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

CellSet CellSet::margin() const {
  CellSet result(length_, width_);
  for (int x = 0; x < length_; ++x)
    for (int y = 0; y < width_; ++y) {
      const bool outermost = x == 0 || y == 0 || x == length_ - 1 || y == width_ - 1;
      result.columns_[index(x, y)] = outermost ? kAll : ~(kAll << 1 & kAll >> 1);
    }
  return result;
}

}  // namespace vrc
