// Double-precision vectors and rigid transforms, and the kernel's tolerances.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>

namespace vrc {

// Surfaces this close (metres) touch. Well above rounding, also 1e7 m from the origin.
constexpr double kTouch = 1e-6;
// A ray that passes this close to a triangle hits it, so none slips between two.
constexpr double kRaySlack = 1e-8;
// Single precision only ever rules candidates out, with this much room per metre of coordinate.
constexpr double kFloatSlack = 2e-6;
constexpr double kPi = 3.141592653589793, kTurn = 2 * kPi;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Stands in for infinity in single precision, where 0 times infinity would be NaN.
constexpr float kHugeFloat = 3e38f;

// Reaches Python as a VertexRayError.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Vec3 {
  using Scalar = double;
  double x = 0, y = 0, z = 0;
  double operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

inline Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator*(const Vec3& a, double s) { return {a.x * s, a.y * s, a.z * s}; }
inline double dot(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline double norm(const Vec3& a) { return std::sqrt(dot(a, a)); }
inline Vec3 unit(const Vec3& a) { return a * (1 / norm(a)); }
inline Vec3 abs(const Vec3& a) { return {std::abs(a.x), std::abs(a.y), std::abs(a.z)}; }
inline Vec3 min(const Vec3& a, const Vec3& b) {
  return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)};
}
inline Vec3 max(const Vec3& a, const Vec3& b) {
  return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)};
}
inline double sum(const Vec3& a) { return a.x + a.y + a.z; }
inline double largest(const Vec3& a) { return std::max({a.x, a.y, a.z}); }

// A unit vector at right angles to the unit vector `a`.
inline Vec3 perpendicular(const Vec3& a) {
  return unit(std::abs(a.x) > 0.6 ? Vec3{-a.y, a.x, 0} : Vec3{0, -a.z, a.y});
}

// A rotation, by columns: the rotated frame's axes.
struct Rotation {
  Vec3 x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};

  Vec3 operator*(const Vec3& v) const { return x * v.x + y * v.y + z * v.z; }
  Rotation operator*(const Rotation& r) const { return {*this * r.x, *this * r.y, *this * r.z}; }
  [[gnu::always_inline]] Vec3 undo(const Vec3& v) const {
    return {dot(x, v), dot(y, v), dot(z, v)};
  }
  // Half extents, along the outer axes, of a box with these axes.
  Vec3 extent(const Vec3& half) const {
    return abs(x) * half.x + abs(y) * half.y + abs(z) * half.z;
  }

  // The frame with `z` as its third axis and its first as near to `x` as possible.
  static Rotation from_axes(const Vec3& x, const Vec3& z) {
    const Vec3 up = unit(z), side = unit(cross(up, x));
    return {cross(side, up), side, up};
  }
  static Rotation about(const Vec3& axis, double angle) {
    const double c = std::cos(angle), s = std::sin(angle);
    const Vec3 k = axis * (1 - c), w = axis * s;
    return {k * axis.x + Vec3{c, w.z, -w.y}, k * axis.y + Vec3{-w.z, c, w.x},
            k * axis.z + Vec3{w.y, -w.x, c}};
  }
};

struct Transform {
  Rotation rotation;
  Vec3 origin;

  Vec3 operator*(const Vec3& p) const { return rotation * p + origin; }
  [[gnu::always_inline]] Transform operator*(const Transform& t) const {
    return {rotation * t.rotation, *this * t.origin};
  }
  // The inverse, applied. Subtracting first keeps precision far from the world's origin.
  Vec3 undo(const Vec3& p) const { return rotation.undo(p - origin); }
  [[gnu::always_inline]] Transform undo(const Transform& t) const {
    const Rotation& r = t.rotation;
    return {{rotation.undo(r.x), rotation.undo(r.y), rotation.undo(r.z)}, undo(t.origin)};
  }
  [[gnu::always_inline]] Transform inverse() const { return undo(Transform{}); }
};

// No point within `radius` of a shape's origin is further apart in two poses.
inline double displacement(const Transform& a, const Transform& b, double radius) {
  const Vec3 x = a.rotation.x - b.rotation.x, y = a.rotation.y - b.rotation.y,
             z = a.rotation.z - b.rotation.z;
  return norm(a.origin - b.origin) + radius * std::sqrt((dot(x, x) + dot(y, y) + dot(z, z)) / 2);
}

struct Box {
  Vec3 low{kInfinity, kInfinity, kInfinity}, high{-kInfinity, -kInfinity, -kInfinity};

  void add(const Vec3& p) {
    low = min(low, p);
    high = max(high, p);
  }
  Vec3 center() const { return (low + high) * 0.5; }
  Vec3 half() const { return (high - low) * 0.5; }
  bool holds(const Box& b) const { return largest(max(low - b.low, b.high - high)) <= 0; }
  // The largest gap along an axis; negative when the boxes overlap.
  double gap(const Box& b) const { return largest(max(low - b.high, b.low - high)); }
  // The axis-aligned box around this one after `pose`.
  Box moved(const Transform& pose) const {
    const Vec3 middle = pose * center(), reach = pose.rotation.extent(half());
    return {middle - reach, middle + reach};
  }
};

struct OrientedBox {
  Transform pose;
  Vec3 half;
};

using Face = std::array<uint32_t, 3>;

}  // namespace vrc
