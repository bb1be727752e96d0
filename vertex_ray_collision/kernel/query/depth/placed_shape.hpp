// A mesh or a cloud as the depth search sees it: its faces, and its farthest point in a direction.
#pragma once

#include "../point_targets.hpp"
#include "../support.hpp"

namespace vrc::VRC_ISA {

// A shape with its pose in a frame that both bodies of a pair share. A face of a cloud is one ball:
// a triangle whose corners coincide, grown by the radius.
struct PlacedShape {
  const Shape* shape;
  Transform pose;

  double radius() const { return shape->cloud ? shape->cloud->radius : 0; }

  Triangle face(uint32_t index) const {
    if (shape->cloud) {
      const Vec3 center = pose * shape->cloud->points[index];
      return {center, center, center};
    }
    const Triangle corners = shape->triangle(index);
    return {pose * corners[0], pose * corners[1], pose * corners[2]};
  }

  // The point that lies farthest along a unit vector, to within kFloatSlack of the shape's radius.
  // With quick support it is exact.
  Vec3 farthest(const Vec3& direction) const {
    if (has_quick_support(*shape))
      return pose * farthest_vertex(*shape, pose.rotation.undo(direction));
    Support support{*shape, pose.rotation.undo(direction)};
    if (!shape->cloud)
      support.visit(MeshTarget(*shape), shape->tree.nodes[0].child[0]);
    else if (!shape->cloud->points.empty())
      support.visit(CloudTarget(*shape), shape->cloud->nodes[0].child[0]);
    return pose * support.best + direction * radius();
  }

 private:
  struct Support {
    const Shape& shape;
    Vec3 direction, best{};
    double height = -1e30;

    void offer(const Vec3& point) {
      if (dot(direction, point) <= height) return;
      best = point;
      height = dot(direction, point);
    }

    template <class Target>
    void visit(const Target& target, Child at) {
      if (at.is_leaf) {
        for (unsigned lanes = at.lanes(); lanes;) {
          const uint32_t item = target.item(at.index, pop_lane(lanes));
          if (shape.cloud)
            offer(shape.cloud->points[item]);
          else
            for (const uint32_t vertex : shape.faces[item]) offer(shape.vertices[vertex]);
        }
        return;
      }
      const Box8 boxes = target.boxes(at.index);
      const Vec8 along = broadcast(direction);
      Lanes below;  // the height of each box's top, negated
      (-dot(along, boxes.center) - dot(abs(boxes.along_axes(along)), boxes.half)).store(below);
      for (unsigned lanes = at.lanes(); lanes;) {
        const int lane = pop_least(lanes, below);
        if (-below.lane[lane] < height + kFloatSlack / 4 * shape.radius) return;
        visit(target, target.child(at.index, lane));
      }
    }
  };
};

}  // namespace vrc::VRC_ISA
