// Eight values side by side, so that one SIMD register holds one coordinate of all eight.
#pragma once

#include "math.hpp"

namespace vrc {

constexpr int kWidth = 8;

struct alignas(32) Lanes {
  float lane[kWidth];
};

struct Lanes3 {
  Lanes x, y, z;

  Vec3 operator[](int i) const { return {x.lane[i], y.lane[i], z.lane[i]}; }
  void set(int i, const Vec3& v) {
    x.lane[i] = float(v.x);
    y.lane[i] = float(v.y);
    z.lane[i] = float(v.z);
  }
};

// The same in double precision, for plain loops over lanes.
struct ExactPoints {
  double x[kWidth], y[kWidth], z[kWidth];

  Vec3 operator[](int lane) const { return {x[lane], y[lane], z[lane]}; }
  void set(int lane, const Vec3& v) {
    x[lane] = v.x;
    y[lane] = v.y;
    z[lane] = v.z;
  }
};

}  // namespace vrc
