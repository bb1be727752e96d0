// A model with a pose for each body. Immutable, so any number of threads may query it.
#pragma once

#include "model.hpp"

namespace vrc {

// Eight axis-aligned boxes in the world. Lanes that are not in use overlap nothing.
struct Bounds {
  Lanes3 low, high;

  Bounds() {
    for (int lane = 0; lane < kWidth; ++lane) set(lane, Box{});
  }
  void set(int lane, const Box& box) { low.set(lane, box.low), high.set(lane, box.high); }
};

struct BoundsNode {
  Bounds bounds;
  Child child[kWidth] = {};  // a leaf's index is that of an element
};

// Where the active elements are.
struct Placement {
  std::vector<Transform> poses;  // world from shape
  std::vector<Bounds> bounds;
};

struct World {
  // A body that is not `known` takes part in no pair.
  World(std::shared_ptr<const Model> model, const std::vector<Transform>& body_poses,
        std::vector<uint8_t> known, const Transform& base);

  // The world box of an element at `pose`, grown by its padding and by single-precision rounding.
  Box box_of(const Element& element, const Transform& pose) const {
    if (!known[element.body]) return {};
    const Shape& shape = *element.shape;
    Vec3 center = pose.origin, half = pose.rotation.extent(shape.half);
    if (model->rays.method != Method::kComplete) {
      const Box box = classic_box(shape, pose);
      center = box.center(), half = box.half();
    }
    const double room = element.padding + 2e-7 * largest(abs(center) + half);
    half = half + Vec3{room, room, room};
    return {center - half, center + half};
  }

  // The bounding box that the classic methods test first: the mesh's own, carried into the world.
  static Box classic_box(const Shape& shape, const Transform& pose) {
    return shape.mesh_bounds.moved(pose * shape.mesh_from_shape.undo(Transform{}));
  }

  std::shared_ptr<const Model> model;
  std::vector<uint8_t> known;
  Transform base;
  Placement placed;              // poses of all elements, bounds of the active ones
  std::vector<BoundsNode> tree;  // over the passive elements; the root is first
};

}  // namespace vrc
