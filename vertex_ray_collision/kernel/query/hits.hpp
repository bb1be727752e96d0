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
  // What the hits of one kind on one element share.
  struct HitLabel {
    Transform pose;
    uint16_t element;
    bool from_a;
    RayKind kind;
  };

  HitLabel label_of(uint32_t element, bool from_a, RayKind kind) const {
    return {stage_.pose(element), uint16_t(stage_.element(element).index), from_a, kind};
  }

  void add(uint32_t target, const Ray& ray, double distance, uint32_t face, bool from_a,
           RayKind kind) {
    const HitLabel on = label_of(target, from_a, kind);
    list.push_back({on.pose * ray.origin, on.pose * ray.at(distance), distance, face, on.element,
                    from_a, kind});
  }

  void add_vertex_hits(const RaySource& source, const Shape& to, const HitLabel& on) {
    vertex_hits_.clear();
    vertex_hits_.reserve(source.shape.vertices.size());
    cast_vertex_rays(source, to, false, vertex_hits_);
    sort_by_vertex(vertex_hits_, source.shape.vertices.size());
    if (options_.method == Method::kComplete)
      drop_rays_that_leave_material(source, to, vertex_hits_);
    const size_t needed = list.size() + vertex_hits_.size();
    if (needed > list.capacity()) list.reserve(std::max(needed, 2 * list.size()));
    for (size_t first = 0; first < vertex_hits_.size(); first += kWidth) {
      const int count = int(std::min<size_t>(kWidth, vertex_hits_.size() - first));
      add_measured(source, to, on, &vertex_hits_[first], count);
    }
  }

  // Up to eight hits. The plain loop over lanes is left to the compiler to vectorise.
  [[gnu::flatten, gnu::noinline]] void add_measured(const RaySource& source, const Shape& to,
                                                    const HitLabel& on, const VertexHit* hits,
                                                    int count) {
    ExactPoints vertices, corners[3], origins, points;
    double distances[kWidth];
    for (int lane = 0; lane < kWidth; ++lane) {
      const VertexHit& hit = hits[std::min(lane, count - 1)];
      vertices.set(lane, source.shape.vertices[hit.vertex]);
      for (int i = 0; i < 3; ++i) corners[i].set(lane, to.vertices[to.faces[hit.face][i]]);
    }
    for (int lane = 0; lane < kWidth; ++lane) {
      const Ray ray = vertex_ray(source.pose * vertices[lane], source.hub, options_);
      distances[lane] =
          distance_to_hit(ray, {corners[0][lane], corners[1][lane], corners[2][lane]});
      origins.set(lane, on.pose * ray.origin);
      points.set(lane, on.pose * ray.at(distances[lane]));
    }
    for (int lane = 0; lane < count; ++lane)
      list.emplace_back() = {origins[lane], points[lane], distances[lane], hits[lane].face,
                             on.element,    on.from_a,    on.kind};
  }

  void add_rays(uint32_t source, uint32_t target, bool from_a) {
    const Shape &from = stage_.shape(source), &to = stage_.shape(target);
    const Transform to_from_from = stage_.pose(target).undo(stage_.pose(source));
    if (from_a || options_.both_ways)
      add_vertex_hits(ray_source(from, to_from_from, options_), to,
                      label_of(target, from_a, RayKind::kVertex));
    if (options_.method != Method::kComplete) return;
    cast_edges(from, to, to_from_from, [&](const Ray& ray, const Crossing& crossing) {
      add(target, ray, crossing.distance, crossing.face, from_a, RayKind::kEdge);
    });
    for_each_component_inside(from, to, to_from_from, [&](const Vec3& point) {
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
  std::vector<VertexHit> vertex_hits_;
};

inline std::vector<Hit> hits(const World& world, const double* q, BodyPair pair) {
  Stage stage(world);
  stage.pose_elements(q);
  const Candidate any{world.elements_of(pair.a).at(0), world.elements_of(pair.b).at(0), 0};
  if (AllowedContacts(stage).allows(any)) return {};
  HitList found(stage);
  for (const uint32_t a : world.elements_of(pair.a))
    for (const uint32_t b : world.elements_of(pair.b)) found.add_pair({a, b, 0});
  return std::move(found.list);
}

}  // namespace vrc::VRC_ISA
