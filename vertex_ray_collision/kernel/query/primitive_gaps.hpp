// The distances of four pairs of primitives at a time, for queries that measure many: the search of
// hull_distance.hpp, without branches. That needs the support function of a lathe, which reads no
// vertices, and tries all of a simplex's triangles in each round, which one pair alone need not.
// A result counts only if a separating plane proves it; other pairs are measured one by one.
#pragma once

#include "hull_distance.hpp"

namespace vrc::VRC_ISA {

constexpr int kPairsAtOnce = 4;

inline bool is_primitive(const Shape& shape) { return shape.is_convex && shape.lathe; }

struct PrimitivePair {
  const Lathe<double>*a, *b;
  Rotation world_from_a, world_from_b;
  Vec3 offset;  // of a's origin from b's
  double reach;
};

class PrimitiveGaps {
 public:
  [[gnu::flatten, gnu::noinline]] explicit PrimitiveGaps(const PrimitivePair (&pairs)[kPairsAtOnce])
      : a_(pairs, &PrimitivePair::a, &PrimitivePair::world_from_a),
        b_(pairs, &PrimitivePair::b, &PrimitivePair::world_from_b),
        offset_(vec4_of([&](int i) { return pairs[i].offset; })),
        reach_(double4_of([&](int i) { return pairs[i].reach; })) {
    search();
  }

  // What hull_gap gives, from a's origin and along the world's axes.
  std::optional<Gap> operator[](size_t lane) const {
    if (beyond_[lane] > 0) return Gap{kInfinity, {}, {}};
    const double distance = std::sqrt(squared_[lane]);
    if (!(proved_[lane] > 0 && distance > 2 * kTouch)) return {};
    return Gap{distance, on_a_[lane], on_a_[lane] - nearest_[lane]};
  }

 private:
  struct TurnedLathes {
    Lathe<Double4> lathe;
    Vec4 x, y, z;

    TurnedLathes(const PrimitivePair* pairs, const Lathe<double>* PrimitivePair::* shape,
                 Rotation PrimitivePair::* axes)
        : x(vec4_of([&](int i) { return (pairs[i].*axes).x; })),
          y(vec4_of([&](int i) { return (pairs[i].*axes).y; })),
          z(vec4_of([&](int i) { return (pairs[i].*axes).z; })) {
      fill(lathe.outline, [&](int i) { return &(pairs[i].*shape)->outline; });
      fill(lathe.profile, [&](int i) { return &(pairs[i].*shape)->profile; });
    }

    template <class OfLane>
    static void fill(Quadrant<Double4>& points, OfLane of) {
      points.count = std::max({of(0)->count, of(1)->count, of(2)->count, of(3)->count});
      for (int k = 0; k < points.count; ++k) {
        points.x[k] = double4_of([&](int i) { return of(i)->x[k]; });
        points.y[k] = double4_of([&](int i) { return of(i)->y[k]; });
      }
    }

    Vec4 farthest(const Vec4& way) const {
      const Vec4 own = farthest_of(lathe, Vec4{dot(x, way), dot(y, way), dot(z, way)});
      return x * own.x + y * own.y + z * own.z;
    }
  };

  struct Corner4 {
    Vec4 shift, on_a;
  };

  // The corner that lies farthest against a direction.
  Corner4 corner_against(const Vec4& way) const {
    const Vec4 on_a = Vec4{0.0, 0.0, 0.0} - a_.farthest(way);  // a lathe is symmetric
    return {on_a + offset_ - b_.farthest(way), on_a};
  }

  void search() {
    constexpr int kMostRounds = 24;
    constexpr double kError = 1e-11;  // metres
    const Corner4 first = corner_against(offset_);
    corners_[0] = corners_[1] = corners_[2] = first;
    nearest_ = first.shift;
    squared_ = dot(nearest_, nearest_);
    of_second_ = of_third_ = 0.0;
    for (int round = 0;; ++round) {
      const Corner4 corner = corner_against(nearest_);
      // Both are lengths times the distance. Signed squares spare its root.
      const Double4 lower = dot(nearest_, corner.shift), error = squared_ - lower;
      proved_ = squared_ * (kError * kError) - error * abs(error);
      beyond_ = lower * abs(lower) - squared_ * reach_ * reach_;
      const Double4 settled = max(proved_, beyond_);
      if (!any_less(settled, 0.0) || round == kMostRounds) break;
      if (!add(corner, if_less(settled, 0.0, squared_, 0.0))) break;
    }
    const Vec4& start = corners_[0].on_a;
    on_a_ =
        start + (corners_[1].on_a - start) * of_second_ + (corners_[2].on_a - start) * of_third_;
  }

  // Takes the nearest triangle between `p` and two of the corners, in the lanes where its squared
  // distance is below `bound`. False if that is so in none.
  bool add(const Corner4& p, const Double4& bound) {
    constexpr double kSliver = 1e-12;  // the squared sine of a triangle's angle
    const Corner4 old[3] = {corners_[0], corners_[1], corners_[2]};
    Vec4 edge[3];
    Double4 length[3], along[3];  // squared; and toward the origin
    for (int i = 0; i < 3; ++i) {
      edge[i] = p.shift - old[i].shift;
      length[i] = dot(edge[i], edge[i]);
      along[i] = dot(edge[i], p.shift);
    }
    Double4 least = bound;
#pragma GCC unroll 3
    for (int i = 0; i < 3; ++i) {
      // The nearest point of the plane if it is in the triangle, and else that of the first edge.
      const int j = (i + 1) % 3;
      const Double4 mixed = dot(edge[i], edge[j]), product = length[i] * length[j];
      const Double4 area = product - mixed * mixed;
      const Double4 s = along[i] * length[j] - along[j] * mixed;
      const Double4 t = along[j] * length[i] - along[i] * mixed;
      const Double4 inside = min(min(s, t), min(area - s - t, area - product * kSliver));
      const Double4 scale = Double4(1.0) / if_less(0.0, inside, area, length[i] + 1e-100);
      const Double4 of_i = if_less(0.0, inside, s, min(max(along[i], 0.0), length[i])) * scale;
      const Double4 of_j = if_less(0.0, inside, t, 0.0) * scale;
      const Vec4 point = p.shift - edge[i] * of_i - edge[j] * of_j;
      const Double4 squared = dot(point, point);
      nearest_ = if_less(squared, least, point, nearest_);
      of_second_ = if_less(squared, least, of_i, of_second_);
      of_third_ = if_less(squared, least, of_j, of_third_);
      replace_if_less(squared, least, old[i], corners_[1]);
      replace_if_less(squared, least, old[j], corners_[2]);
      least = min(squared, least);
    }
    replace_if_less(least, bound, p, corners_[0]);
    squared_ = if_less(least, bound, least, squared_);
    return any_less(least, bound);
  }

  static void replace_if_less(Double4 a, Double4 b, const Corner4& by, Corner4& corner) {
    corner.shift = if_less(a, b, by.shift, corner.shift);
    corner.on_a = if_less(a, b, by.on_a, corner.on_a);
  }

  const TurnedLathes a_, b_;
  const Vec4 offset_;
  const Double4 reach_;
  Corner4 corners_[3];
  Double4 of_second_, of_third_;  // the weights of those corners in `nearest_`
  Vec4 nearest_, on_a_;
  Double4 squared_;          // the length of `nearest_`
  Double4 proved_, beyond_;  // positive where that is the distance, or the pair is out of reach
};

}  // namespace vrc::VRC_ISA
