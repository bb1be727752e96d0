// Tells which points are the bodies that the scene already has.
#pragma once

#include "point_batch.hpp"

namespace vrc::VRC_ISA {

// Finds the points that are in some bodies or within a distance of them. Neighbouring points are
// mostly near the same place, so the places found are cached, and few points need a search.
class BodyFilter {
 public:
  BodyFilter(std::vector<KnownBody> bodies, double reach)
      : bodies_(std::move(bodies)),
        reach_(reach),
        cells_per_metre_(1 / max(reach, 1e-3)),
        places_(kCacheSize, Vec3{kInfinity, 0, 0}) {
    for (const KnownBody& body : bodies_) {
      bounds_.add(body.bounds.low);
      bounds_.add(body.bounds.high);
    }
    if (bodies_.empty()) bounds_.add({});
  }

  const std::vector<KnownBody>& bodies() const { return bodies_; }
  const Box& bounds() const { return bounds_; }

  // Those among the points `wanted`, which must be finite. `bounds` are the batch's.
  [[gnu::flatten]] uint64_t matches(const PointBatch& batch, const Box& bounds, uint64_t wanted) {
    uint64_t found = 0;
    if (bounds.gap(bounds_) > reach_) return found;
    for (const KnownBody& body : bodies_) {
      if (!(wanted & ~found) || bounds.gap(body.bounds) > reach_) continue;
      for (uint64_t points = batch.near(body, reach_) & wanted & ~found; points;) {
        const size_t i = pop_point(points);
        found |= uint64_t(is_near(body, batch[i])) << i;
      }
    }
    return found;
  }

 private:
  static constexpr size_t kCacheSize = 1024;

  bool is_near(const KnownBody& body, const Vec3& point) {
    const auto covers = [&](const Vec3& place) {
      return dot(place - point, place - point) <= reach_ * reach_;
    };
    if (covers(last_)) return true;
    const Vec3 cell = point * cells_per_metre_;
    Vec3& cached = places_[size_t(int64_t(cell.x) + 97 * int64_t(cell.y) + 389 * int64_t(cell.z)) %
                           kCacheSize];
    if (!covers(cached)) {
      const std::optional<Vec3> place = search(body, point);
      if (!place) return false;
      cached = *place;
    }
    last_ = cached;
    return true;
  }

  [[gnu::noinline]] std::optional<Vec3> search(const KnownBody& body, const Vec3& point) const {
    return body.place_near(point, reach_);
  }

  std::vector<KnownBody> bodies_;
  Box bounds_;
  const double reach_, cells_per_metre_;
  std::vector<Vec3> places_;
  Vec3 last_{kInfinity, 0, 0};
};

}  // namespace vrc::VRC_ISA
