// The nearest return in each direction from a sensor, on a cube map. It needs no model of the
// sensor, so it serves cameras, lidars and scanners alike.
#pragma once

#include "returns.hpp"

namespace vrc::VRC_ISA {

constexpr int kCubeSide = 512;  // cells along a face's edge, each at most 0.22 degrees wide

// A direction: the face of the cube, and the place on it in cells.
template <class Scalar>
struct Direction {
  Scalar face, u, v;
};

template <class Vec, class Scalar = typename Vec::Scalar>
inline Direction<Scalar> direction_of(const Vec& p) {
  const Vec size = abs(p);
  const auto by_axis = [&](Scalar x, Scalar y, Scalar z) {
    return if_less(size.z, max(size.x, size.y), if_less(size.x, size.y, y, x), z);
  };
  const Scalar ahead = by_axis(p.x, p.y, p.z);
  const Scalar scale = (kCubeSide / 2 - 0.001f) / max(max(ahead, -ahead), Scalar(1e-30f));
  return {by_axis(0.f, 2.f, 4.f) + if_less(ahead, Scalar(0.f), Scalar(1.f), Scalar(0.f)),
          by_axis(p.y, p.z, p.x) * scale + kCubeSide / 2.f,
          by_axis(p.z, p.x, p.y) * scale + kCubeSide / 2.f};
}

// A batch of points, by direction and range.
struct Directions {
  [[gnu::flatten]] explicit Directions(const PointBatch& batch) {
    for (size_t block = 0; block < kBatchBlocks; ++block) {
      const Vec8 points = batch.block(block);
      const Direction<Float8> direction = direction_of(points);
      faces.set_block(block, direction.face);
      us.set_block(block, direction.u);
      vs.set_block(block, direction.v);
      ranges.set_block(block, sqrt(dot(points, points)));
    }
  }

  Direction<float> operator[](size_t i) const { return {faces[i], us[i], vs[i]}; }

  Column faces, us, vs, ranges;
};

// The nearest return around each point of a batch.
struct Returns {
  uint64_t with(Label label) const {
    return points_where(kBatchSize, [&](size_t i) { return labels[i] == label; });
  }

  // The points whose return is farther than they are by over a margin, which is given by block.
  template <class MarginOf>
  uint64_t beyond(MarginOf margin_of) const {
    return ~lanes_where([&](size_t block) { return within(past.block(block), margin_of(block)); });
  }

  uint64_t beyond(double margin) const {
    return beyond([margin](size_t) { return Float8(float(margin)); });
  }

  Column past;               // metres from the point on to its return; NaN without one
  Label labels[kBatchSize];  // kNoReturn without one
};

class DepthMap {
 public:
  struct Return {
    float range;
    Label label;
  };

  // Only the faces that have returns are filled, and so take up memory.
  DepthMap() : cells_(new uint32_t[6 * kFaceCells]) {}
  explicit DepthMap(const View& view) : cells_(view.cells), faces_in_use_(view.faces_in_use) {}

  View view(const Transform& world_from_sensor) const {
    return {world_from_sensor, cells_, faces_in_use_};
  }

  void add(const Directions& directions, const Label* labels, size_t count) {
    uint32_t cells[kBatchSize], values[kBatchSize];
    // A point without a return has no direction. It goes to a valid cell, which it leaves as it is.
    const auto whole = [](float value) { return int(value > 0 ? value : 0); };
    unsigned faces = 0;
    for (size_t i = 0; i < count; ++i) {
      const Direction<float> way = directions[i];
      const uint32_t none = labels[i] == Label::kNoReturn ? kEmpty : 0;
      const int face = whole(way.face);
      cells[i] = index_of(face, whole(way.u) % kCubeSide, whole(way.v) % kCubeSide);
      values[i] = packed({directions.ranges[i], labels[i]}) | none;
      faces |= 1u << face;
    }
    for (unsigned fresh = faces & ~faces_in_use_; fresh;)
      std::fill_n(&cells_[pop_lane(fresh) * kFaceCells], kFaceCells, kEmpty);
    faces_in_use_ |= faces;
    // Neighbours share a cell and would wait for each other, so they are taken in turns.
    constexpr size_t kTurns = 4;
    for (size_t turn = 0; turn < kTurns; ++turn)
      for (size_t i = turn; i < count; i += kTurns) {
        // Without a branch, which noise would make unpredictable.
        const uint32_t old = cells_[cells[i]], nearer = values[i] < old ? kEmpty : 0;
        cells_[cells[i]] = old ^ ((old ^ values[i]) & nearer);
      }
  }

  // The nearest return in the four cells around a direction. If they have none, as between the rays
  // of a sparse sensor, the nearest in the directions of a ball of this radius and range.
  std::optional<Return> nearest_around(Direction<float> direction, float radius,
                                       float range) const {
    const uint32_t least = least_around(direction, radius, range);
    if (least == kEmpty) return {};
    return unpacked(least);
  }

  // The same for a ball in the sensor's frame.
  std::optional<Return> nearest_around(const Vec3& center, double radius) const {
    const Direction<double> way = direction_of(center);
    return nearest_around({float(way.face), float(way.u), float(way.v)}, float(radius),
                          float(norm(center)));
  }

  // The same for those of a batch of balls that are `wanted`.
  [[gnu::flatten]] Returns nearest_around(const Directions& directions, float radius,
                                          uint64_t wanted) const {
    int corners[kBatchSize];
    for (size_t i = 0; i < kBatchSize; ++i) corners[i] = corner_of_four(directions[i]);
    uint32_t least[kBatchSize];
    for (size_t i = 0; i < kBatchSize; ++i)
      least[i] = corners[i] ? least_of_four(corners[i]) : kEmpty;
    wanted &= points_where(kBatchSize, [&](size_t i) { return least[i] == kEmpty; });
    while (wanted) {
      const size_t i = pop_point(wanted);
      least[i] = least_around(directions[i], radius, directions.ranges[i]);
    }
    Returns returns;
    for (size_t i = 0; i < kBatchSize; ++i) {
      const Return found = unpacked(least[i]);
      returns.past[i] = found.range - directions.ranges[i];
      returns.labels[i] = found.label;
    }
    return returns;
  }

  // Whether the four cells around a direction show something besides the robot.
  bool shows_more_than_robot(Direction<float> direction) const {
    const int face = int(direction.face);
    const int right = int(direction.u + 0.5f), bottom = int(direction.v + 0.5f);
    for (int v = bottom - 1; v <= bottom; ++v)
      for (int u = right - 1; u <= right; ++u)
        if (const uint32_t cell = cell_at(face, u, v); cell != kEmpty)
          if (unpacked(cell).label != Label::kRobot) return true;
    return false;
  }

 private:
  static constexpr uint32_t kEmpty = ~0u, kLabelBits = 7;
  // Rows a power of two apart would push each other out of the cache.
  static constexpr int kRow = kCubeSide + 16;
  static constexpr int kFaceCells = kCubeSide * kRow;

  static int index_of(int face, int u, int v) { return face * kFaceCells + v * kRow + u; }
  bool has(int face) const { return faces_in_use_ >> face & 1; }

  // Positive floats sort as their bits do. The label takes the place of the last three.
  static uint32_t packed(Return found) {
    uint32_t bits;
    std::memcpy(&bits, &found.range, sizeof(bits));
    return (bits & ~kLabelBits) | uint32_t(found.label);
  }
  static Return unpacked(uint32_t bits) {
    float range;
    std::memcpy(&range, &bits, sizeof(bits));
    return {range, Label(bits & kLabelBits)};
  }

  // The last of the four cells around a direction, or 0 unless they lie on one face that is in use.
  int corner_of_four(Direction<float> direction) const {
    const int right = int(direction.u + 0.5f), bottom = int(direction.v + 0.5f);
    const auto is_inner = [](int cell) { return unsigned(cell - 1) < kCubeSide - 1; };
    const int face = int(direction.face);
    return index_of(face, right, bottom) * (is_inner(right) & is_inner(bottom) & has(face));
  }

  uint32_t least_of_four(int corner) const {
    const uint32_t* cell = &cells_[corner];
    return std::min({cell[0], cell[-1], cell[-kRow], cell[-kRow - 1]});
  }

  uint32_t least_around(Direction<float> direction, float radius, float range) const {
    constexpr float kMostCells = 6;
    const int corner = corner_of_four(direction);
    const uint32_t least = corner ? least_of_four(corner) : least_within(direction, 0.5f);
    if (least != kEmpty || radius * kCubeSide <= range) return least;
    return least_within(direction, std::min(radius * kCubeSide / 2 / range, kMostCells));
  }

  [[gnu::noinline]] uint32_t least_within(Direction<float> direction, float cells) const {
    const auto round_down = [](float value) { return int(value + kCubeSide) - kCubeSide; };
    const int left = round_down(direction.u - cells), right = round_down(direction.u + cells);
    const int top = round_down(direction.v - cells), bottom = round_down(direction.v + cells);
    const bool on_face = std::min(left, top) >= 0 && std::max(right, bottom) < kCubeSide;
    const int face = int(direction.face);
    uint32_t least = kEmpty;
    if (on_face && !has(face)) return least;
    for (int v = top; v <= bottom; ++v)
      for (int u = left; u <= right; ++u)
        least = std::min(least, on_face ? cells_[index_of(face, u, v)] : over_edge(face, u, v));
    return least;
  }

  uint32_t cell_at(int face, int u, int v) const {
    const bool on_face = std::min(u, v) >= 0 && std::max(u, v) < kCubeSide;
    return on_face && has(face) ? cells_[index_of(face, u, v)] : over_edge(face, u, v);
  }

  // The cell in the direction of a place that may lie past its face's edge.
  uint32_t over_edge(int face, int u, int v) const {
    double way[3];
    way[face / 2] = face % 2 ? -kCubeSide / 2 : kCubeSide / 2;
    way[(face / 2 + 1) % 3] = u + 0.5 - kCubeSide / 2;
    way[(face / 2 + 2) % 3] = v + 0.5 - kCubeSide / 2;
    const Direction<double> direction = direction_of(Vec3{way[0], way[1], way[2]});
    const int other = int(direction.face);
    return has(other) ? cells_[index_of(other, int(direction.u), int(direction.v))] : kEmpty;
  }

  std::shared_ptr<uint32_t[]> cells_;
  unsigned faces_in_use_ = 0;  // a bit for each
};

inline bool sees_free(const View& view, const Vec3& place, double radius) {
  if (!view.faces_in_use) return false;
  const Vec3 point = view.world_from_sensor.undo(place);
  const auto nearest = DepthMap(view).nearest_around(point, radius);
  return nearest && nearest->label < Label::kFringe && nearest->range > norm(point);
}

}  // namespace vrc::VRC_ISA
