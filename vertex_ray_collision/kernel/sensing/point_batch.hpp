// Points and meshes in a sensor's frame, where single precision suffices.
#pragma once

#include "../query/containment.hpp"

namespace vrc::VRC_ISA {

// A mesh or a carried cloud that the scene already has, as it stood when the frame was taken.
struct KnownBody {
  KnownBody(const Shape& mesh, const Transform& sensor_from_shape)
      : shape(&mesh), pose(sensor_from_shape), bounds(Box{mesh.half * -1, mesh.half}.moved(pose)) {}

  // A place within `reach` of a point that is on the surface or in the material. With kNearest,
  // it is the nearest on the surface.
  template <bool kNearest = false>
  std::optional<Vec3> place_near(const Vec3& point, double reach) const {
    const Vec3 own = pose.undo(point);
    if (shape->cloud) {
      const auto ball =
          match_point<kNearest>(CloudTarget(*shape), own, reach + shape->cloud->radius);
      return ball ? std::optional(pose * ball->nearest) : std::nullopt;
    }
    if (const auto match = match_point<kNearest>(MeshTarget(*shape), own, reach))
      return pose * match->nearest;
    if (is_in_material(*shape, own)) return point;
    return {};
  }

  // Whether the ray to a point crosses the surface more than `beyond` from the sensor.
  bool hides(const Vec3& point, double beyond) const {
    const Vec3 eye = pose.undo(Vec3{}), way = pose.rotation.undo(point);
    if (shape->cloud || norm(way) <= beyond) return false;
    return bool(cast(*shape, {eye + unit(way) * beyond, unit(way), norm(way) - beyond}));
  }

  const Shape* shape;
  Transform pose;
  Box bounds;
};

// Takes the lowest point out of a set of a batch's points, which is a bit for each.
inline size_t pop_point(uint64_t& points) {
  const int index = __builtin_ctzll(points);
  points &= points - 1;
  return size_t(index);
}

// Up to 64 consecutive points. A sensor gives its points in scan order, so they are close together
// and most bodies are far from all of them.
class PointBatch {
 public:
  static constexpr size_t kSize = 64, kBlocks = kSize / kWidth;

  // point_at(i) is called for each i below `count`. It may return NaN.
  template <class PointAt>
  [[gnu::flatten]] PointBatch(size_t count, PointAt point_at) : size(count) {
    for (size_t i = 0; i < count; ++i) {
      const auto point = point_at(i);
      xyz_[0][i] = float(point[0]);
      xyz_[1][i] = float(point[1]);
      xyz_[2][i] = float(point[2]);
    }
    for (float* axis : xyz_) std::fill(axis + count, axis + kSize, axis[0]);
  }

  Vec3 operator[](size_t i) const { return {xyz_[0][i], xyz_[1][i], xyz_[2][i]}; }
  static uint64_t first(size_t count) { return ~uint64_t(0) >> (kSize - count); }
  uint64_t all() const { return first(size); }

  Vec8 block(size_t index) const {
    const auto along = [&](int axis) {
      Lanes lanes;
      std::memcpy(&lanes, xyz_[axis] + index * kWidth, sizeof(lanes));
      return Float8(lanes);
    };
    return {along(0), along(1), along(2)};
  }

  [[gnu::flatten]] Box bounds() const {
    Vec8 low{kHugeFloat, kHugeFloat, kHugeFloat}, high{-kHugeFloat, -kHugeFloat, -kHugeFloat};
    for (size_t index = 0; index < kBlocks; ++index) {
      const Vec8 p = block(index);  // min and max return their second argument for NaN
      low = {min(p.x, low.x), min(p.y, low.y), min(p.z, low.z)};
      high = {max(p.x, high.x), max(p.y, high.y), max(p.z, high.z)};
    }
    const auto least = [](Float8 values) {
      Lanes lanes;
      values.store(lanes);
      float result = lanes.lane[0];
      for (const float value : lanes.lane) result = std::min(result, value);
      return result;
    };
    return {{least(low.x), least(low.y), least(low.z)},
            {-least(-high.x), -least(-high.y), -least(-high.z)}};
  }

  // At least the points within `reach` of the body.
  uint64_t near(const KnownBody& body, double reach) const {
    const Vec8 half = broadcast(body.shape->half);
    const auto bound = float(reach + slack(body));
    return select(body,
                  [&](const Vec8& p) { return within(combined<true>(abs(p) - half), bound); });
  }

  // At least the points that the body hides from the sensor.
  uint64_t behind(const KnownBody& body) const {
    const Vec8 half = broadcast(body.shape->half + Vec3{1, 1, 1} * slack(body));
    const Vec8 eye = broadcast(body.pose.undo(Vec3{}));
    return select(body, [&](const Vec8& p) {
      return segments_meet_boxes((p + eye) * 0.5f, (p - eye) * 0.5f, half);
    });
  }

  // The same two for a box in the sensor's frame.
  uint64_t near(const Box& box, double reach) const {
    const Vec8 center = broadcast(box.center()), half = broadcast(box.half());
    const auto bound = float(reach + slack(box));
    return select(
        [&](const Vec8& p) { return within(combined<true>(abs(p - center) - half), bound); });
  }

  uint64_t behind(const Box& box) const {
    const Vec8 center = broadcast(box.center());
    const Vec8 half = broadcast(box.half() + Vec3{1, 1, 1} * slack(box));
    return select(
        [&](const Vec8& p) { return segments_meet_boxes(p * 0.5f - center, p * 0.5f, half); });
  }

  const size_t size;

 private:
  static double slack(const KnownBody& body) {
    return kFloatSlack * (sum(abs(body.pose.origin)) + body.shape->radius);
  }

  static double slack(const Box& box) { return kFloatSlack * sum(abs(box.low) + abs(box.high)); }

  template <class Test>
  [[gnu::flatten]] uint64_t select(Test test) const {
    uint64_t points = 0;
    for (size_t index = 0; index < kBlocks; ++index)
      points |= uint64_t(test(block(index))) << index * kWidth;
    return points;
  }

  // `test` gets the points in the body's own frame.
  template <class Test>
  [[gnu::flatten]] uint64_t select(const KnownBody& body, Test test) const {
    const Transform8 move(body.pose.inverse());
    return select([&](const Vec8& p) { return test(move * p); });
  }

  alignas(32) float xyz_[3][kSize];
};

// Finds the points that are in some bodies or within a distance of them. Neighbouring points are
// mostly near the same place, so the places found are cached, and few points need a search.
class BodyFilter {
 public:
  BodyFilter(std::vector<KnownBody> bodies, double reach)
      : bodies_(std::move(bodies)),
        reach_(reach),
        cells_per_metre_(1 / max(reach, 1e-3)),
        places_(kCacheSize, Vec3{kInfinity, 0, 0}) {
    for (const KnownBody& body : bodies_) {
      bounds_.add(body.bounds.low);
      bounds_.add(body.bounds.high);
    }
    if (bodies_.empty()) bounds_.add({});
  }

  const std::vector<KnownBody>& bodies() const { return bodies_; }
  const Box& bounds() const { return bounds_; }

  // Those among the points `wanted`, which must be finite. `bounds` are the batch's.
  [[gnu::flatten]] uint64_t matches(const PointBatch& batch, const Box& bounds, uint64_t wanted) {
    uint64_t found = 0;
    if (bounds.gap(bounds_) > reach_) return found;
    for (const KnownBody& body : bodies_) {
      if (!(wanted & ~found) || bounds.gap(body.bounds) > reach_) continue;
      for (uint64_t points = batch.near(body, reach_) & wanted & ~found; points;) {
        const size_t i = pop_point(points);
        found |= uint64_t(is_near(body, batch[i])) << i;
      }
    }
    return found;
  }

 private:
  static constexpr size_t kCacheSize = 1024;

  bool is_near(const KnownBody& body, const Vec3& point) {
    const auto covers = [&](const Vec3& place) {
      return dot(place - point, place - point) <= reach_ * reach_;
    };
    if (covers(last_)) return true;
    const Vec3 cell = point * cells_per_metre_;
    Vec3& cached = places_[size_t(int64_t(cell.x) + 97 * int64_t(cell.y) + 389 * int64_t(cell.z)) %
                           kCacheSize];
    if (!covers(cached)) {
      const std::optional<Vec3> place = search(body, point);
      if (!place) return false;
      cached = *place;
    }
    last_ = cached;
    return true;
  }

  [[gnu::noinline]] std::optional<Vec3> search(const KnownBody& body, const Vec3& point) const {
    return body.place_near(point, reach_);
  }

  std::vector<KnownBody> bodies_;
  Box bounds_;
  const double reach_, cells_per_metre_;
  std::vector<Vec3> places_;
  Vec3 last_{kInfinity, 0, 0};
};

}  // namespace vrc::VRC_ISA
