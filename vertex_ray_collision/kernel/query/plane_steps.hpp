// Long steps of a motion check, for two bodies that a plane keeps apart. Between two fractions,
// each point's height over a plane sags below the straight line by no more than its acceleration
// allows.
#pragma once

#include "../math.hpp"

namespace vrc::VRC_ISA {

// The step, up to `longest`, for which a gap across a fixed plane is proved to stay positive.
// gap_after(step) is that gap further on; `acceleration` bounds both bodies' points together.
template <class GapAfter>
inline double step_while_apart(double gap, GapAfter gap_after, double acceleration,
                               double longest) {
  if (gap <= 0) return 0;
  const double sag = acceleration / 2;
  const double step = sag > 0 ? std::min(longest, std::sqrt(2 * gap / sag)) : longest;
  // The first root of gap + slope * s + sag * s * s, if it comes before `step`.
  const double slope = (gap_after(step) - gap) / step - sag * step;
  const double discriminant = slope * slope - 4 * sag * gap;
  if (slope >= 0 || discriminant < 0) return step;
  return std::min(step, 2 * gap / (std::sqrt(discriminant) - slope));
}

}  // namespace vrc::VRC_ISA
