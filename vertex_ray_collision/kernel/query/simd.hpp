// Eight floats, or four doubles, at a time. The only file with intrinsics.
#pragma once

#include "queries.hpp"

namespace vrc::VRC_ISA {

// Keep the scalar overloads visible beside the wide ones.
using vrc::abs, vrc::cross, vrc::dot, vrc::max, vrc::min, vrc::sum;
using vrc::operator+, vrc::operator-, vrc::operator*;

#if defined(VRC_AVX2)
using Native = float __attribute__((vector_size(32)));
inline Native native_min(Native a, Native b) { return _mm256_min_ps(a, b); }
inline Native native_max(Native a, Native b) { return _mm256_max_ps(a, b); }
inline Native native_sqrt(Native a) { return _mm256_sqrt_ps(a); }
inline unsigned native_signs(Native a) { return unsigned(_mm256_movemask_ps(a)); }
#elif defined(__SSE2__)
using Native = float __attribute__((vector_size(16)));
inline Native native_min(Native a, Native b) { return _mm_min_ps(a, b); }
inline Native native_max(Native a, Native b) { return _mm_max_ps(a, b); }
inline Native native_sqrt(Native a) { return _mm_sqrt_ps(a); }
inline unsigned native_signs(Native a) { return unsigned(_mm_movemask_ps(a)); }
#else
using Native = float __attribute__((vector_size(16)));
inline Native native_min(Native a, Native b) { return a < b ? a : b; }
inline Native native_max(Native a, Native b) { return a > b ? a : b; }
inline Native native_sqrt(Native a) {
  return Native{std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]), std::sqrt(a[3])};
}
inline unsigned native_signs(Native a) {
  using Ints = int __attribute__((vector_size(16)));
  const Ints bits = (Ints(a) >> 31) & Ints{1, 2, 4, 8};
  return unsigned(bits[0] | bits[1] | bits[2] | bits[3]);
}
#endif

using NativeInts = int __attribute__((vector_size(sizeof(Native))));
// With memcpy in its place, GCC takes loads through the stack.
using Stored = float __attribute__((vector_size(sizeof(Native)), may_alias));
constexpr int kParts = sizeof(Lanes) / sizeof(Native);

#define VRC_EACH_PART for (int i = 0; i < kParts; ++i)

struct Float8 {
  Native part[kParts];

  Float8() = default;
  Float8(float value) { VRC_EACH_PART part[i] = value - Native{}; }
  Float8(const Lanes& lanes) { VRC_EACH_PART part[i] = reinterpret_cast<const Stored*>(&lanes)[i]; }
  // The place must be aligned like Lanes.
  void store(float* place) const { VRC_EACH_PART reinterpret_cast<Stored*>(place)[i] = part[i]; }
  void store(Lanes& lanes) const { store(lanes.lane); }
};

using NativeDoubles = double __attribute__((vector_size(sizeof(Native))));
using NativeLongs = int64_t __attribute__((vector_size(sizeof(Native))));

#ifdef VRC_AVX2
inline NativeDoubles native_min(NativeDoubles a, NativeDoubles b) { return _mm256_min_pd(a, b); }
inline NativeDoubles native_max(NativeDoubles a, NativeDoubles b) { return _mm256_max_pd(a, b); }
#else
inline NativeDoubles native_min(NativeDoubles a, NativeDoubles b) { return a < b ? a : b; }
inline NativeDoubles native_max(NativeDoubles a, NativeDoubles b) { return a > b ? a : b; }
#endif

struct Double4 {
  NativeDoubles part[kParts];

  Double4() = default;
  Double4(double value) { VRC_EACH_PART part[i] = value - NativeDoubles{}; }
#ifdef VRC_AVX2
  Double4(double a, double b, double c, double d) : part{{a, b, c, d}} {}
#else
  Double4(double a, double b, double c, double d) : part{{a, b}, {c, d}} {}
#endif
  Double4(const Vec3& v) : Double4(v.x, v.y, v.z, 0) {}

  double operator[](size_t lane) const { return part[lane * kParts / 4][lane % (4 / kParts)]; }
  Vec3 vec3() const { return {(*this)[0], (*this)[1], (*this)[2]}; }

  Double4 operator+(Double4 b) const {
    VRC_EACH_PART b.part[i] = part[i] + b.part[i];
    return b;
  }
  Double4 operator-(Double4 b) const {
    VRC_EACH_PART b.part[i] = part[i] - b.part[i];
    return b;
  }
  Double4 operator*(Double4 b) const {
    VRC_EACH_PART b.part[i] = part[i] * b.part[i];
    return b;
  }
  Double4 abs() const {
    Double4 out;
    VRC_EACH_PART out.part[i] = NativeDoubles(NativeLongs(part[i]) & INT64_MAX);
    return out;
  }
};

#define VRC_LANEWISE(Type, signature, expression) \
  inline Type signature {                         \
    Type out;                                     \
    VRC_EACH_PART out.part[i] = expression;       \
    return out;                                   \
  }
VRC_LANEWISE(Float8, operator+(Float8 a, Float8 b), a.part[i] + b.part[i])
VRC_LANEWISE(Float8, operator-(Float8 a, Float8 b), a.part[i] - b.part[i])
VRC_LANEWISE(Float8, operator*(Float8 a, Float8 b), a.part[i] * b.part[i])
VRC_LANEWISE(Float8, operator/(Float8 a, Float8 b), a.part[i] / b.part[i])
VRC_LANEWISE(Float8, operator-(Float8 a), -a.part[i])
VRC_LANEWISE(Float8, min(Float8 a, Float8 b), native_min(a.part[i], b.part[i]))
VRC_LANEWISE(Float8, max(Float8 a, Float8 b), native_max(a.part[i], b.part[i]))
VRC_LANEWISE(Float8, sqrt(Float8 a), native_sqrt(a.part[i]))
VRC_LANEWISE(Float8, abs(Float8 a), Native(NativeInts(a.part[i]) & 0x7fffffff))
VRC_LANEWISE(Float8, if_less(Float8 a, Float8 b, Float8 yes, Float8 no),
             a.part[i] < b.part[i] ? yes.part[i] : no.part[i])
VRC_LANEWISE(Double4, operator/(Double4 a, Double4 b), a.part[i] / b.part[i])
VRC_LANEWISE(Double4, if_less(Double4 a, Double4 b, Double4 yes, Double4 no),
             a.part[i] < b.part[i] ? yes.part[i] : no.part[i])
VRC_LANEWISE(Double4, copysign(Double4 size, Double4 sign),
             NativeDoubles(NativeLongs(size.abs().part[i]) |
                           (NativeLongs(sign.part[i]) & INT64_MIN)))
VRC_LANEWISE(Double4, min(Double4 a, Double4 b), native_min(a.part[i], b.part[i]))
VRC_LANEWISE(Double4, max(Double4 a, Double4 b), native_max(a.part[i], b.part[i]))
#undef VRC_LANEWISE

inline Double4 abs(Double4 a) { return a.abs(); }

inline bool any_less(Double4 a, Double4 b) {
  unsigned less = 0;
  VRC_EACH_PART less |= native_signs(Native(a.part[i] < b.part[i]));
  return less;
}

inline void set_if_less(Float8 a, Float8 b, uint32_t value, uint32_t (&lanes)[kWidth]) {
  VRC_EACH_PART {
    NativeInts held;
    std::memcpy(&held, lanes + i * kWidth / kParts, sizeof held);
    held = a.part[i] < b.part[i] ? int(value) - NativeInts{} : held;
    std::memcpy(lanes + i * kWidth / kParts, &held, sizeof held);
  }
}

// One bit per lane in which `a` is not above `b`. A NaN sets the bit: it rules nothing out.
inline unsigned within(Float8 a, Float8 b) {
  unsigned above = 0;
  VRC_EACH_PART above |= native_signs(Native(a.part[i] > b.part[i])) << i * kWidth / kParts;
  return above ^ 0xffu;
}
#undef VRC_EACH_PART

// The same words for one double, so that geometry is written once for both.
inline double min(double a, double b) { return a < b ? a : b; }
inline double max(double a, double b) { return a > b ? a : b; }
inline double if_less(double a, double b, double yes, double no) { return a < b ? yes : no; }

inline float largest_lane(Float8 a) {
  Lanes lanes;
  a.store(lanes);
  const float* v = lanes.lane;
  const auto of_four = [](const float* four) {
    return std::max(std::max(four[0], four[1]), std::max(four[2], four[3]));
  };
  return std::max(of_four(v), of_four(v + 4));
}

// A distance as a bound on gaps. It is finite, so that the empty box of a body without a pose
// is never within it.
inline float to_bound(double distance) { return float(min(distance, 1e30)); }

struct Vec8 {
  using Scalar = Float8;
  Float8 x, y, z;
};

inline Vec8 load(const Lanes3& v) { return {v.x, v.y, v.z}; }
inline Vec8 broadcast(const Lanes3& v, int i) { return {v.x.lane[i], v.y.lane[i], v.z.lane[i]}; }
inline Vec8 broadcast(const Vec3& v) { return {float(v.x), float(v.y), float(v.z)}; }
inline void store(const Vec8& v, Lanes3& to) {
  v.x.store(to.x);
  v.y.store(to.y);
  v.z.store(to.z);
}

inline Vec8 operator+(const Vec8& u, const Vec8& v) { return {u.x + v.x, u.y + v.y, u.z + v.z}; }
inline Vec8 operator-(const Vec8& u, const Vec8& v) { return {u.x - v.x, u.y - v.y, u.z - v.z}; }
inline Vec8 operator*(const Vec8& u, Float8 s) { return {u.x * s, u.y * s, u.z * s}; }
inline Float8 dot(const Vec8& u, const Vec8& v) { return u.x * v.x + u.y * v.y + u.z * v.z; }
inline Vec8 cross(const Vec8& u, const Vec8& v) {
  return {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
}
inline Vec8 abs(const Vec8& u) { return {abs(u.x), abs(u.y), abs(u.z)}; }
inline Float8 min(Float8 a, Float8 b, Float8 c) { return min(min(a, b), c); }
inline Float8 max(Float8 a, Float8 b, Float8 c) { return max(max(a, b), c); }

// One transform, applied to eight points at a time.
struct Transform8 {
  Vec8 x, y, z, origin;

  explicit Transform8(const Transform& t)
      : x(broadcast(t.rotation.x)),
        y(broadcast(t.rotation.y)),
        z(broadcast(t.rotation.z)),
        origin(broadcast(t.origin)) {}
  Vec8 rotate(const Vec8& v) const { return x * v.x + y * v.y + z * v.z; }
  [[gnu::always_inline]] Vec8 operator*(const Vec8& p) const {
    return origin + x * p.x + y * p.y + z * p.z;
  }
};

// Takes the lowest lane out of a mask.
inline int pop_lane(unsigned& lanes) {
  const int lane = __builtin_ctz(lanes);
  lanes &= lanes - 1;
  return lane;
}

// Takes the lane with the least key out of a mask.
inline int pop_least(unsigned& lanes, const Lanes& keys) {
  unsigned rest = lanes;
  int least = pop_lane(rest);
  while (rest) {
    const int lane = pop_lane(rest);
    least = keys.lane[lane] < keys.lane[least] ? lane : least;
  }
  lanes ^= 1u << least;
  return least;
}

// Calls visit(lane) for the lanes whose gap is within `bound`, from the least gap up. Returns true
// as soon as one call does. With kShrinks, a call may lower the bound for the lanes that are left.
template <bool kShrinks, class Visit>
inline bool in_order(const float& bound, Float8 gap, unsigned lanes, Visit visit) {
  lanes &= within(gap, bound);
  Lanes gaps;
  gap.store(gaps);
  while (lanes) {
    const int lane = pop_least(lanes, gaps);
    if (kShrinks && gaps.lane[lane] > bound) continue;
    if (visit(lane)) return true;
  }
  return false;
}

}  // namespace vrc::VRC_ISA
