// The rays that hit, for one pair of bodies. No verdict waits for these.
#pragma once

#include "contacts.hpp"
#include "edge_rays.hpp"
#include "point_contacts.hpp"

namespace vrc::VRC_ISA {

class HitList {
 public:
  explicit HitList(const Stage& stage) : stage_(stage), options_(stage.model.rays) {}

  void add_pair(const Candidate& c) {
    if (stage_.shape(c.a).cloud || stage_.shape(c.b).cloud) return add_points(c);
    const bool complete = options_.method == Method::kComplete;
    const size_t before = list.size();
    if (complete ? in_contact(stage_, c) : classic_boxes_meet(stage_, c)) {
      add_rays(c.a, c.b, true);
      add_rays(c.b, c.a, false);
    }
    if (list.size() == before && (complete || stage_.reach(c) > kTouch)) add_nearest(c);
  }

  std::vector<Hit> list;

 private:
  static constexpr size_t kUsualHits = 4096;

  // What the hits of one kind on one element share.
  struct HitLabel {
    Transform pose;
    double element, from_a, kind;
  };

  HitLabel label_of(uint32_t element, bool from_a, RayKind kind) const {
    return {stage_.pose(element), double(stage_.element(element).index), double(from_a),
            double(int(kind))};
  }

  void add(const HitLabel& on, const Ray& ray, double distance, uint32_t face) {
    list.emplace_back() = {on.pose * ray.origin,
                           on.pose * ray.at(distance),
                           distance,
                           double(face),
                           on.element,
                           on.from_a,
                           on.kind};
  }

  void add(uint32_t target, const Ray& ray, double distance, uint32_t face, bool from_a,
           RayKind kind) {
    add(label_of(target, from_a, kind), ray, distance, face);
  }

  [[gnu::flatten, gnu::noinline]] void add_vertex_hits(const Shape& from, const HitLabel& on) {
    const size_t needed = list.size() + vertex_hits_.size();
    if (needed > list.capacity()) list.reserve(std::max(needed, 2 * list.size()));
    in_vertex_order(vertex_hits_, from.vertices.size(), [&](const RayHit& hit) {
      if (options_.method != Method::kComplete || stays_in_material(from, hit, options_))
        add(on, hit.ray, hit.distance, hit.face);
    });
  }

  void add_rays(uint32_t source, uint32_t target, bool from_a) {
    const Shape &from = stage_.shape(source), &to = stage_.shape(target);
    const Transform to_from_from = stage_.pose(target).undo(stage_.pose(source));
    if (from_a || options_.both_ways) {
      vertex_hits_.clear();
      vertex_hits_.reserve(std::min(from.vertices.size(), kUsualHits));
      cast_vertex_rays(from, to, to_from_from, options_, false, vertex_hits_);
      add_vertex_hits(from, label_of(target, from_a, RayKind::kVertex));
    }
    if (options_.method != Method::kComplete) return;
    cast_edges(from, to, to_from_from, [&](const Ray& ray, const Crossing& crossing) {
      add(target, ray, crossing.distance, crossing.face, from_a, RayKind::kEdge);
    });
    for_each_part_inside(from, to, to_from_from, [&](const Vec3& point) {
      const Ray ray{point, unit(kProbes[0]), kInfinity};
      if (const auto crossing = cast(to, ray))
        add(target, ray, crossing->distance, crossing->face, from_a, RayKind::kContainment);
      return false;
    });
  }

  // One ray to each point that touches, from the nearest place on the other body.
  void add_points(const Candidate& c) {
    const bool from_a = bool(stage_.shape(c.b).cloud);
    const uint32_t source = from_a ? c.a : c.b, target = from_a ? c.b : c.a;
    const Transform source_from_cloud = stage_.pose(source).undo(stage_.pose(target));
    const auto add_contact = [&](const PointContact& contact) {
      const Vec3 start = source_from_cloud.undo(contact.nearest);
      const Vec3 way = source_from_cloud.undo(contact.center) - start;
      const double length = norm(way);
      add(target, {start, length > 0 ? unit(way) : way, 0}, length, contact.index, from_a,
          RayKind::kPoint);
    };
    for_each_touching_point(stage_.shape(target), stage_.shape(source), source_from_cloud,
                            stage_.reach(c), add_contact);
  }

  // A pair that collides by its padding alone, or only grazes, shows the gap between the two.
  void add_nearest(const Candidate& c) {
    const Shape& b = stage_.shape(c.b);
    const auto near =
        search_shapes<true>(stage_.shape(c.a), b, stage_.b_from_a(c), stage_.reach(c), 1);
    if (!near || near->face_b >= b.mesh_face_count) return;
    const Vec3 way = near->distance > 0 ? unit(near->on_b - near->on_a) : Vec3{};
    add(c.b, {near->on_a, way, 0}, near->distance, near->face_b, true, RayKind::kNearest);
  }

  const Stage& stage_;
  const RayOptions& options_;
  std::vector<RayHit> vertex_hits_;
};

inline std::vector<Hit> hits(const World& world, const double* q, BodyPair pair) {
  const Stage stage(world, q);
  const Candidate any{world.elements_of(pair.a).at(0), world.elements_of(pair.b).at(0), 0};
  if (AllowedContacts(stage).allows(any)) return {};
  HitList found(stage);
  for (const uint32_t a : world.elements_of(pair.a))
    for (const uint32_t b : world.elements_of(pair.b)) found.add_pair({a, b, 0});
  return std::move(found.list);
}

}  // namespace vrc::VRC_ISA
