// The way in which two bodies' convex hulls part soonest, by the expanding polytope algorithm (van
// den Bergen, "Proximity queries and penetration depth computation on 3D game objects", 2001).
#pragma once

#include "placed_pair.hpp"

namespace vrc::VRC_ISA {

// A shift that parts the hulls, and with them the bodies.
struct HullExit {
  Vec3 way;  // a unit vector
  double depth;
  double at_least;  // no shorter shift parts the hulls
  Vec3 on_a;        // where the hulls then touch
  bool is_least;    // exactly

  Vec3 shift() const { return way * depth; }
};

class HullSearch {
 public:
  explicit HullSearch(const PlacedPair& pair) : pair_(pair) {
    corners_.reserve(kExactCorners);
    facets_.reserve(2 * kExactCorners);
    rim_.reserve(kExactCorners);
  }

  HullExit run() {
    constexpr int kMostCorners = 400;
    constexpr double kRelativeError = 3e-3;
    if (!start()) return best_;
    while (corners_.size() < kMostCorners && !facets_.empty()) {
      const HullFacet nearest = *std::min_element(facets_.begin(), facets_.end());
      const Corner corner = farthest(nearest.normal);
      const double depth = dot(nearest.normal, corner.shift);
      if (depth - nearest.offset <= 2 * kFlat)
        return {nearest.normal, depth, nearest.offset, contact(nearest.normal * depth), true};
      best_.at_least = nearest.offset;
      const bool is_close = best_.depth - nearest.offset <= kRelativeError * best_.depth + kTouch;
      if (is_close && corners_.size() >= kExactCorners) break;
      if (best_.depth <= 0 || !expand(corner)) break;
    }
    return best_;
  }

 private:
  // Round bodies around one centre need many more corners than this, for next to no gain.
  static constexpr size_t kExactCorners = 64;
  // A corner this far (metres) over a facet lies in its plane.
  static constexpr double kFlat = 1e-10;

  struct Edge {
    uint32_t from, to;
  };

  struct HullFacet {
    std::array<uint32_t, 3> corners;
    Vec3 normal;
    double offset;  // negative while the origin is outside

    bool operator<(const HullFacet& other) const { return offset < other.offset; }
  };

  Corner farthest(const Vec3& way) {
    const Corner corner = pair_.farthest_corner(way);
    const double depth = dot(way, corner.shift);
    if (depth < best_.depth) best_ = {way, depth, best_.at_least, corner.on_a, false};
    return corner;
  }

  // The point of the first body that belongs to a shift on the polytope's surface. Of facets in
  // one plane, only one holds the shift.
  Vec3 contact(const Vec3& shift) const {
    Vec3 on_a = best_.on_a;
    double least = kInfinity;
    for (const HullFacet& facet : facets_) {
      if (facet.offset - dot(facet.normal, shift) > kContact) continue;
      const auto [i, j, k] = facet.corners;
      const Triangle triangle{corners_[i].shift, corners_[j].shift, corners_[k].shift};
      const Vec3 nearest = closest_on_triangle(shift, triangle);
      if (norm(nearest - shift) >= least) continue;
      least = norm(nearest - shift);
      const Simplex simplex{{corners_[i], corners_[j], corners_[k]}, 3, nearest};
      on_a = simplex.on_a(simplex.weights());
    }
    return on_a;
  }

  const Vec3& at(size_t corner) const { return corners_[corner].shift; }

  // Adds the corner that is farthest, either way along `axis`, from the first one.
  bool add_off(const Vec3& axis) {
    const Corner ahead = farthest(axis), behind = farthest(axis * -1);
    const double front = dot(axis, ahead.shift - at(0)), back = dot(axis, at(0) - behind.shift);
    corners_.push_back(front > back ? ahead : behind);
    return max(front, back) > kContact;
  }

  // Makes a tetrahedron. False if the shifts have no volume; then the way is across them.
  bool start() {
    corners_.push_back(farthest(unit(kProbes[0])));
    if (!add_off(unit(kProbes[0]))) return false;
    const Vec3 edge = unit(at(1) - at(0));
    if (!add_off(perpendicular(edge))) return false;
    const Vec3 up = unit(cross(edge, at(2) - at(0)));
    if (!add_off(up)) return false;
    if (dot(up, at(3) - at(0)) > 0) std::swap(corners_[1], corners_[2]);
    return add_facet(0, 1, 2) && add_facet(1, 0, 3) && add_facet(2, 1, 3) && add_facet(0, 2, 3);
  }

  bool add_facet(uint32_t i, uint32_t j, uint32_t k) {
    const Vec3 normal = cross(at(j) - at(i), at(k) - at(i));
    if (dot(normal, normal) < 1e-40) return false;
    facets_.push_back({{i, j, k}, unit(normal), dot(unit(normal), at(i))});
    return true;
  }

  // Replaces the facets that see `corner` by a cone from their rim to it.
  bool expand(const Corner& corner) {
    rim_.clear();
    size_t kept = 0;
    for (const HullFacet& facet : facets_) {
      if (dot(facet.normal, corner.shift) <= facet.offset + kFlat) {
        facets_[kept++] = facet;
        continue;
      }
      for (int i = 0; i < 3; ++i) {
        const Edge edge{facet.corners[i], facet.corners[(i + 1) % 3]};
        size_t twin = 0;
        while (twin < rim_.size() && (rim_[twin].from != edge.to || rim_[twin].to != edge.from))
          ++twin;
        if (twin == rim_.size())
          rim_.push_back(edge);
        else
          rim_.erase(rim_.begin() + twin);
      }
    }
    facets_.resize(kept);
    corners_.push_back(corner);
    for (const Edge& edge : rim_)
      if (!add_facet(edge.from, edge.to, uint32_t(corners_.size() - 1))) return false;
    // A convex polytope has under two facets a corner; more are the work of rounding.
    return !rim_.empty() && facets_.size() < 4 * corners_.size();
  }

  const PlacedPair& pair_;
  std::vector<Corner> corners_;
  std::vector<HullFacet> facets_;
  std::vector<Edge> rim_;
  HullExit best_{{0, 0, 1}, kInfinity, 0, {}, false};
};

}  // namespace vrc::VRC_ISA
