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
class Directions {
 public:
  [[gnu::flatten]] explicit Directions(const PointBatch& batch) {
    for (size_t block = 0; block < PointBatch::kBlocks; ++block) {
      const auto put = [block](Float8 values, float* to) {
        Lanes lanes;
        values.store(lanes);
        std::memcpy(to + block * kWidth, &lanes, sizeof(lanes));
      };
      const Vec8 points = batch.block(block);
      const Direction<Float8> direction = direction_of(points);
      put(direction.face, faces_);
      put(direction.u, us_);
      put(direction.v, vs_);
      put(sqrt(dot(points, points)), ranges_);
    }
  }

  float range(size_t i) const { return ranges_[i]; }
  Direction<float> operator[](size_t i) const { return {faces_[i], us_[i], vs_[i]}; }

 private:
  static constexpr size_t kSize = PointBatch::kSize;

  float faces_[kSize], us_[kSize], vs_[kSize], ranges_[kSize];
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
    uint32_t cells[PointBatch::kSize], values[PointBatch::kSize];
    // A point without a return has no direction. It goes to a valid cell, which it leaves as it is.
    const auto whole = [](float value) { return int(value > 0 ? value : 0); };
    unsigned faces = 0;
    for (size_t i = 0; i < count; ++i) {
      const Direction<float> way = directions[i];
      const uint32_t none = labels[i] == Label::kNoReturn ? kEmpty : 0;
      const int face = whole(way.face);
      cells[i] = index_of(face, whole(way.u) % kCubeSide, whole(way.v) % kCubeSide);
      values[i] = packed({directions.range(i), labels[i]}) | none;
      faces |= 1u << face;
    }
    for (unsigned fresh = faces & ~faces_in_use_; fresh;)
      std::fill_n(&cells_[pop_lane(fresh) * kFaceCells], kFaceCells, kEmpty);
    faces_in_use_ |= faces;
    for (size_t i = 0; i < count; ++i) {
      // Without a branch, which noise would make unpredictable.
      const uint32_t old = cells_[cells[i]], nearer = values[i] < old ? kEmpty : 0;
      cells_[cells[i]] = old ^ ((old ^ values[i]) & nearer);
    }
  }

  // Asks the processor for the cells that `nearest_around` will read, all at once.
  void prefetch(const Directions& directions, size_t count) const {
    for (size_t i = 0; i < count; ++i) {
      const Direction<float> way = directions[i];
      const int above = std::clamp(int(way.v - 0.5f), 0, kCubeSide - 2);
      const uint32_t* cell = &cells_[index_of(int(way.face), int(way.u), above)];
      __builtin_prefetch(cell);
      __builtin_prefetch(cell + kCubeSide);
    }
  }

  // The nearest return in the four cells around a direction. If they have none, as between the rays
  // of a sparse sensor, the nearest in the directions of a ball of this radius and range.
  std::optional<Return> nearest_around(Direction<float> direction, float radius,
                                       float range) const {
    constexpr float kMostCells = 6;
    uint32_t least = least_of_four(direction);
    if (least == kEmpty && radius * kCubeSide > range)
      least = least_within(direction, std::min(radius * kCubeSide / 2 / range, kMostCells));
    if (least == kEmpty) return {};
    return unpacked(least);
  }

  // The same for a ball in the sensor's frame.
  std::optional<Return> nearest_around(const Vec3& center, double radius) const {
    const Direction<double> way = direction_of(center);
    return nearest_around({float(way.face), float(way.u), float(way.v)}, float(radius),
                          float(norm(center)));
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
  static constexpr int kFaceCells = kCubeSide * kCubeSide;

  static int index_of(int face, int u, int v) { return face * kFaceCells + v * kCubeSide + u; }
  bool has(int face) const { return faces_in_use_ >> face & 1; }

  // Positive floats sort as their bits do. The label takes the place of the last three.
  static uint32_t packed(Return found) {
    uint32_t bits;
    std::memcpy(&bits, &found.range, sizeof(bits));
    return (bits & ~kLabelBits) | uint32_t(found.label);
  }
  static Return unpacked(uint32_t bits) {
    Return found{0, Label(bits & kLabelBits)};
    std::memcpy(&found.range, &bits, sizeof(bits));
    return found;
  }

  uint32_t least_of_four(Direction<float> direction) const {
    const int right = int(direction.u + 0.5f), bottom = int(direction.v + 0.5f);
    if (right % kCubeSide == 0 || bottom % kCubeSide == 0) return least_within(direction, 0.5f);
    if (!has(int(direction.face))) return kEmpty;
    const uint32_t* cell = &cells_[index_of(int(direction.face), right, bottom)];
    return std::min({cell[0], cell[-1], cell[-kCubeSide], cell[-kCubeSide - 1]});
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
