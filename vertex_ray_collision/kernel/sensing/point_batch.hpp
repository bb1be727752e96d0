// Points in a sensor's frame, where single precision suffices.
#pragma once

#include "known_body.hpp"

namespace vrc::VRC_ISA {

// Takes the lowest point out of a set of a batch's points, which is a bit for each.
inline size_t pop_point(uint64_t& points) {
  const int index = __builtin_ctzll(points);
  points &= points - 1;
  return size_t(index);
}

constexpr size_t kBatchSize = 64, kBatchBlocks = kBatchSize / kWidth;

// The set of the points i, below `count`, for which test(i) is true.
template <class Test>
[[gnu::always_inline]] inline uint64_t points_where(size_t count, Test test) {
  uint8_t flags[kBatchSize] = {};
  for (size_t i = 0; i < count; ++i) flags[i] = test(i);
  uint64_t points = 0;
  for (size_t first = 0; first < kBatchSize; first += 8) {
    uint64_t eight;
    std::memcpy(&eight, flags + first, sizeof(eight));
    // The product gathers the lowest bit of each byte in the highest byte.
    points |= (eight * 0x0102040810204080 >> 56) << first;
  }
  return points;
}

// The same for a test that gives the lanes of each block of eight points.
template <class Test>
[[gnu::always_inline]] inline uint64_t lanes_where(Test test) {
  uint64_t points = 0;
  for (size_t block = 0; block < kBatchBlocks; ++block)
    points |= uint64_t(test(block)) << block * kWidth;
  return points;
}

// A number for each point of a batch.
struct Column {
  float& operator[](size_t i) { return values[i]; }
  float operator[](size_t i) const { return values[i]; }

  // Not by way of Lanes, which are copied in halves and then stall the load.
  Float8 block(size_t index) const {
    Float8 eight;
    for (int i = 0; i < kParts; ++i)
      std::memcpy(eight.part + i, values + index * kWidth + i * kWidth / kParts, sizeof(Native));
    return eight;
  }

  void set_block(size_t index, Float8 eight) { eight.store(values + index * kWidth); }

  alignas(Lanes) float values[kBatchSize];
};

// Up to 64 consecutive points. A sensor gives its points in scan order, so they are close together
// and most bodies are far from all of them.
class PointBatch {
 public:
  // point_at(i) is called for each i below `count`. It may return NaN.
  template <class PointAt>
  [[gnu::flatten]] PointBatch(size_t count, PointAt point_at) : size(count) {
    for (size_t i = 0; i < count; ++i) {
      const auto point = point_at(i);
      xyz_[0][i] = float(point[0]);
      xyz_[1][i] = float(point[1]);
      xyz_[2][i] = float(point[2]);
    }
    for (Column& axis : xyz_) std::fill(axis.values + count, axis.values + kBatchSize, axis[0]);
  }

  Vec3 operator[](size_t i) const { return {xyz_[0][i], xyz_[1][i], xyz_[2][i]}; }
  static uint64_t first(size_t count) { return ~uint64_t(0) >> (kBatchSize - count); }
  uint64_t all() const { return first(size); }

  Vec8 block(size_t index) const {
    return {xyz_[0].block(index), xyz_[1].block(index), xyz_[2].block(index)};
  }

  [[gnu::flatten]] Box bounds() const {
    Vec8 low{kHugeFloat, kHugeFloat, kHugeFloat}, high{-kHugeFloat, -kHugeFloat, -kHugeFloat};
    for (size_t index = 0; index < kBatchBlocks; ++index) {
      const Vec8 p = block(index);  // min and max return their second argument for NaN
      low = {min(p.x, low.x), min(p.y, low.y), min(p.z, low.z)};
      high = {max(p.x, high.x), max(p.y, high.y), max(p.z, high.z)};
    }
    return {{-largest_lane(-low.x), -largest_lane(-low.y), -largest_lane(-low.z)},
            {largest_lane(high.x), largest_lane(high.y), largest_lane(high.z)}};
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

  uint64_t inside(const Ball& ball) const {
    const Vec8 center = broadcast(ball.center);
    const Float8 square = to_bound(ball.radius * ball.radius);
    return ~select([&](const Vec8& p) { return within(square, dot(p - center, p - center)); });
  }

  const size_t size;

 private:
  static double slack(const KnownBody& body) {
    return kFloatSlack * (sum(abs(body.pose.origin)) + body.shape->radius);
  }

  static double slack(const Box& box) { return kFloatSlack * sum(abs(box.low) + abs(box.high)); }

  template <class Test>
  [[gnu::flatten]] uint64_t select(Test test) const {
    return lanes_where([&](size_t index) { return test(block(index)); });
  }

  // `test` gets the points in the body's own frame.
  template <class Test>
  [[gnu::flatten]] uint64_t select(const KnownBody& body, Test test) const {
    const Transform8 move(body.pose.inverse());
    return select([&](const Vec8& p) { return test(move * p); });
  }

  Column xyz_[3];
};

}  // namespace vrc::VRC_ISA
