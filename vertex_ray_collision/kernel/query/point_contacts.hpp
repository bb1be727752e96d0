// Every point of a cloud that touches another shape, for hits and depths.
#pragma once

#include "containment.hpp"

namespace vrc::VRC_ISA {

// In the other shape's frame.
struct PointContact {
  uint32_t index;  // the point's row
  Vec3 center;
  Vec3 nearest;   // on the other shape's surface; if that is a cloud, its nearest centre
  uint32_t face;  // or that centre's row
  bool inside;
};

// Calls visit(contact) for each ball of `cloud` that is in `other` or within `reach` of it.
template <class Visit>
inline void for_each_touching_point(const Shape& cloud, const Shape& other,
                                    const Transform& other_from_cloud, double reach, Visit visit) {
  reach += cloud.cloud->radius;
  const auto measure = [&](uint32_t index, const Vec3& center) {
    const bool inside = is_in_material(other, center);
    const auto match =
        other.cloud ? match_point<true>(CloudTarget(other), center, reach + other.cloud->radius)
                    : match_point<true>(MeshTarget(other), center, inside ? kInfinity : reach);
    if (match) visit(PointContact{index, center, match->nearest, match->item, inside});
    return false;
  };
  const auto open_all = [](const Vec3&, double) { return true; };
  PointTraversal(cloud, other, other_from_cloud, reach, open_all, measure).run();
}

}  // namespace vrc::VRC_ISA
