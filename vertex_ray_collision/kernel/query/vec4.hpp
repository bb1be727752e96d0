// Four vectors at a time, in double precision.
#pragma once

#include "simd.hpp"

namespace vrc::VRC_ISA {

template <class OfLane>
inline Double4 double4_of(OfLane of) {
  return {of(0), of(1), of(2), of(3)};
}

struct Vec4 {
  using Scalar = Double4;
  Double4 x, y, z;

  Vec3 operator[](size_t lane) const { return {x[lane], y[lane], z[lane]}; }
};

template <class OfLane>
inline Vec4 vec4_of(OfLane of) {
  return {double4_of([&](int i) { return of(i).x; }), double4_of([&](int i) { return of(i).y; }),
          double4_of([&](int i) { return of(i).z; })};
}

inline Vec4 operator+(const Vec4& u, const Vec4& v) { return {u.x + v.x, u.y + v.y, u.z + v.z}; }
inline Vec4 operator-(const Vec4& u, const Vec4& v) { return {u.x - v.x, u.y - v.y, u.z - v.z}; }
inline Vec4 operator*(const Vec4& u, Double4 s) { return {u.x * s, u.y * s, u.z * s}; }
inline Double4 dot(const Vec4& u, const Vec4& v) { return u.x * v.x + u.y * v.y + u.z * v.z; }
inline Vec4 if_less(Double4 a, Double4 b, const Vec4& yes, const Vec4& no) {
  return {if_less(a, b, yes.x, no.x), if_less(a, b, yes.y, no.y), if_less(a, b, yes.z, no.z)};
}

}  // namespace vrc::VRC_ISA
