// Fitting an oriented box to triangles.
#pragma once

#include <cstddef>
#include <vector>

#include "../math.hpp"

namespace vrc {

using Float4 = float __attribute__((vector_size(16)));

inline Float4 to_float4(const Vec3& v) { return Float4{float(v.x), float(v.y), float(v.z), 0}; }
inline Vec3 to_vec3(Float4 v) { return {v[0], v[1], v[2]}; }

struct FloatBox {
  Float4 low = Float4{} + kHugeFloat, high = Float4{} - kHugeFloat;

  void add(Float4 from, Float4 to) {
    low = from < low ? from : low;
    high = to > high ? to : high;
  }
  void add(const FloatBox& box) { add(box.low, box.high); }
  float area() const {
    const Float4 side = high - low;
    return side[0] * side[1] + side[1] * side[2] + side[2] * side[0];
  }
};

// A triangle while its tree is built.
struct BuildTriangle {
  Float4 corner[3];
  uint32_t face;

  FloatBox box() const {
    FloatBox box{corner[0], corner[0]};
    box.add(corner[1], corner[1]);
    box.add(corner[2], corner[2]);
    return box;
  }
};

// Makes a triangle of each face, and reuses the memory that `triangles` already has.
void fill_triangles(const std::vector<Vec3>& vertices, const std::vector<Face>& faces,
                    std::vector<BuildTriangle>& triangles);

// For more triangles than this, axes and planes are chosen on a sample. The top levels of a large
// tree then cost little, and building takes nearly linear time.
constexpr ptrdiff_t kMostUnsampled = 32768;
std::vector<BuildTriangle> sample_of(const BuildTriangle* begin, const BuildTriangle* end);

// The tightest of three: along the present axes, the principal axes and the largest triangle.
OrientedBox fit_box(const BuildTriangle* begin, const BuildTriangle* end);

}  // namespace vrc
