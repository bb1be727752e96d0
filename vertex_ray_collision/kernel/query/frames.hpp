// Forward kinematics for the queries: what Chain::poses gives, with a column to a register.
#pragma once

#include "simd.hpp"

namespace vrc::VRC_ISA {

// The vector that holds these is compiled for any processor, and must be told their alignment.
struct alignas(Lanes) PackedTransform {
  Double4 x, y, z, origin;

  static PackedTransform of(const Transform& t) {
    return {t.rotation.x, t.rotation.y, t.rotation.z, t.origin};
  }
  Transform transform() const { return {{x.vec3(), y.vec3(), z.vec3()}, origin.vec3()}; }

  Double4 rotate(const Vec3& v) const { return x * v.x + y * v.y + z * v.z; }
  Double4 extent(const Vec3& half) const {
    return x.abs() * half.x + y.abs() * half.y + z.abs() * half.z;
  }
  PackedTransform operator*(const Transform& t) const {
    const Rotation& r = t.rotation;
    return {rotate(r.x), rotate(r.y), rotate(r.z), rotate(t.origin) + origin};
  }
};

// The Taylor series of cos(x) for kPower 0 and of sin(x) / x for 1, from that power on.
template <int kPower>
inline Double4 taylor_series(Double4 x_squared) {
  if constexpr (kPower > 19) {
    return 1.0;
  } else {
    constexpr double kRatio = -1.0 / ((kPower + 1) * (kPower + 2));
    return taylor_series<kPower + 2>(x_squared) * (x_squared * kRatio) + 1.0;
  }
}

struct Turn4 {
  Double4 cos, sin;

  // Right to within 1e-15, for angles within half a turn of 0.
  static Turn4 by(Double4 angle) {
    const Double4 half = angle * 0.5;
    const Double4 cos = taylor_series<0>(half * half), sin = taylor_series<1>(half * half) * half;
    return {(cos - sin) * (cos + sin), sin * cos * 2.0};
  }
};

// The same angle, within half a turn of 0.
inline double wrapped(double angle) {
  constexpr double kRestOfPi = 1.2246467991473532e-16;  // what kPi lacks
  if (std::abs(angle) > 3 * kPi) return std::atan2(std::sin(angle), std::cos(angle));
  const int half_turns = 2 * ((angle > kPi) - (angle < -kPi));
  return angle - half_turns * kPi - half_turns * kRestOfPi;
}

// Fills `frames` with the base and then the chain's frames.
inline void place_frames(const Chain& chain, const Transform& base, const double* q,
                         std::vector<PackedTransform>& frames) {
  const size_t count = chain.joints.size();
  frames.resize(count + 1);
  frames[0] = PackedTransform::of(base);
  for (size_t first = 0; first < count; first += 4) {
    const auto angle = [&](size_t i) {
      const bool turns = i < count && chain.joints[i].type == JointType::kRevolute;
      return turns ? wrapped(chain.joints[i].value(q)) : 0;
    };
    const Turn4 turn =
        Turn4::by({angle(first), angle(first + 1), angle(first + 2), angle(first + 3)});
    for (size_t i = first; i < std::min(first + 4, count); ++i) {
      const Joint& joint = chain.joints[i];
      const PackedTransform rest = frames[size_t(joint.parent + 1)] * joint.parent_from_rest;
      const double c = turn.cos[i - first], s = turn.sin[i - first];
      const double slide = joint.type == JointType::kPrismatic ? joint.value(q) : 0;
      frames[i + 1] = {rest.x * c + rest.y * s, rest.y * c - rest.x * s, rest.z,
                       rest.origin + rest.z * slide};
    }
  }
}

}  // namespace vrc::VRC_ISA
