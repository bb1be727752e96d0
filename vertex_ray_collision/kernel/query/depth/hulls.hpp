// The way in which two bodies' convex hulls part soonest, by the expanding polytope algorithm (van
// den Bergen, "Proximity queries and penetration depth computation on 3D game objects", 2001).
#pragma once

#include "placed_pair.hpp"

namespace vrc::VRC_ISA {

class HullSearch {
 public:
  explicit HullSearch(const PlacedPair& pair) : pair_(pair) {}

  // A unit vector. For convex bodies it is that of the least shift.
  Vec3 way_out() {
    constexpr int kMostCorners = 400;
    constexpr double kRelativeError = 3e-3;
    if (!start()) return best_way_;
    while (corners_.size() < kMostCorners && !facets_.empty()) {
      const HullFacet nearest = *std::min_element(facets_.begin(), facets_.end());
      const Vec3 corner = farthest(nearest.normal);
      if (best_depth_ - nearest.offset <= kRelativeError * best_depth_ + kTouch) break;
      if (best_depth_ <= 0 || !expand(corner)) break;
    }
    return best_way_;
  }

 private:
  struct HullFacet {
    std::array<uint32_t, 3> corners;
    Vec3 normal;
    double offset;  // negative while the origin is outside

    bool operator<(const HullFacet& other) const { return offset < other.offset; }
  };

  Vec3 farthest(const Vec3& way) {
    const Vec3 corner = pair_.farthest_shift(way);
    if (dot(way, corner) < best_depth_) {
      best_depth_ = dot(way, corner);
      best_way_ = way;
    }
    return corner;
  }

  // Adds the corner that is farthest, either way along `axis`, from the first one.
  bool add_off(const Vec3& axis) {
    const Vec3 ahead = farthest(axis), behind = farthest(axis * -1);
    const double front = dot(axis, ahead - corners_[0]), back = dot(axis, corners_[0] - behind);
    corners_.push_back(front > back ? ahead : behind);
    return max(front, back) > kContact;
  }

  // Makes a tetrahedron. False if the shifts have no volume; then the way is across them.
  bool start() {
    corners_.push_back(farthest(unit(kProbes[0])));
    if (!add_off(unit(kProbes[0]))) return false;
    const Vec3 edge = unit(corners_[1] - corners_[0]);
    if (!add_off(perpendicular(edge))) return false;
    const Vec3 up = unit(cross(edge, corners_[2] - corners_[0]));
    if (!add_off(up)) return false;
    if (dot(up, corners_[3] - corners_[0]) > 0) std::swap(corners_[1], corners_[2]);
    return add_facet(0, 1, 2) && add_facet(1, 0, 3) && add_facet(2, 1, 3) && add_facet(0, 2, 3);
  }

  bool add_facet(uint32_t i, uint32_t j, uint32_t k) {
    const Vec3 normal = cross(corners_[j] - corners_[i], corners_[k] - corners_[i]);
    if (dot(normal, normal) < 1e-40) return false;
    facets_.push_back({{i, j, k}, unit(normal), dot(unit(normal), corners_[i])});
    return true;
  }

  // Replaces the facets that see `corner` by a cone from their rim to it.
  bool expand(const Vec3& corner) {
    struct Edge {
      uint32_t from, to;
    };
    std::vector<Edge> rim;
    size_t kept = 0;
    for (const HullFacet& facet : facets_) {
      if (dot(facet.normal, corner) <= facet.offset + 1e-10) {
        facets_[kept++] = facet;
        continue;
      }
      for (int i = 0; i < 3; ++i) {
        const Edge edge{facet.corners[i], facet.corners[(i + 1) % 3]};
        size_t twin = 0;
        while (twin < rim.size() && (rim[twin].from != edge.to || rim[twin].to != edge.from))
          ++twin;
        if (twin == rim.size())
          rim.push_back(edge);
        else
          rim.erase(rim.begin() + twin);
      }
    }
    facets_.resize(kept);
    corners_.push_back(corner);
    for (const Edge& edge : rim)
      if (!add_facet(edge.from, edge.to, uint32_t(corners_.size() - 1))) return false;
    // A convex polytope has under two facets a corner; more are the work of rounding.
    return !rim.empty() && facets_.size() < 4 * corners_.size();
  }

  const PlacedPair& pair_;
  std::vector<Vec3> corners_;
  std::vector<HullFacet> facets_;
  Vec3 best_way_{0, 0, 1};
  double best_depth_ = kInfinity;
};

}  // namespace vrc::VRC_ISA
