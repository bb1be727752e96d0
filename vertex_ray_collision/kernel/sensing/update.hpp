// From a frame and the voxels known so far to the voxels known now.
#pragma once

#include "flying_pixels.hpp"
#include "memory.hpp"
#include "unseen.hpp"

namespace vrc::VRC_ISA {

// Reused from frame to frame, since fresh memory costs more than filling it.
struct SensorBuffers {
  std::vector<Label> labels;
  DepthMap depths;
  VoxelSet voxels;
};

// The elements of the bodies that have a pose and whose slots are `wanted`. A cloud that is an
// obstacle explains no return, since it may be another sensor's.
template <class Wanted>
inline std::vector<KnownBody> known_bodies(const World& world, const Transform& world_from_sensor,
                                           Wanted wanted) {
  std::vector<KnownBody> bodies;
  for (uint32_t slot = 0; slot < world.slots.size(); ++slot) {
    if (!world.holds(slot) || !world.slots[slot].placed || !wanted(slot)) continue;
    for (const Element& element : world.body(slot).elements)
      if (!element.shape->cloud || !world.body(slot).is_obstacle)
        bodies.emplace_back(*element.shape, world_from_sensor.undo(world.pose_of(element)));
  }
  return bodies;
}

// Returns whether the bodies no longer fill `boxes`, which are in the world, and if so renews
// those.
inline bool note_motion(const std::vector<KnownBody>& bodies, const Transform& world_from_sensor,
                        std::vector<OrientedBox>& boxes) {
  constexpr double kJitter = 1e-3;  // metres
  bool moved = bodies.size() != boxes.size();
  for (size_t i = 0; i < bodies.size() && !moved; ++i) {
    const Transform change = boxes[i].pose.undo(world_from_sensor * bodies[i].pose);
    const Rotation& turn = change.rotation;
    // The trace gives the chord by which a point at a unit distance from the axis moves.
    const double chord = std::sqrt(max(3 - turn.x.x - turn.y.y - turn.z.z, 0.0));
    const double growth = norm(bodies[i].shape->half - boxes[i].half);
    moved = norm(change.origin) + growth + chord * bodies[i].shape->radius > kJitter;
  }
  if (!moved) return false;
  boxes.clear();
  for (const KnownBody& body : bodies)
    boxes.push_back({world_from_sensor * body.pose, body.shape->half});
  return true;
}

// Enters each return in the depth map, and each one that is kept in its voxel.
template <class Number>
[[gnu::flatten]] inline void enter_returns(const Number* xyz, const Transform& places_from_sensor,
                                           SensorBuffers& buffers, VoxelMemory& after) {
  const std::vector<Label>& labels = buffers.labels;
  buffers.depths.clear();
  buffers.voxels.clear();
  for (size_t first = 0; first < labels.size(); first += PointBatch::kSize) {
    const PointBatch batch = batch_at(xyz, first, labels.size());
    buffers.depths.add(Directions(batch), &labels[first], batch.size);

    const uint64_t kept = labelled(&labels[first], batch.size, Label::kKept);
    if (!kept) continue;
    const Places places(xyz + 3 * first, batch.size, places_from_sensor);
    Voxel fresh[PointBatch::kSize];
    size_t count = 0;
    uint64_t added = buffers.voxels.add(places.keys(), kept, after.addresses);
    for (; added; ++count) {
      const size_t i = pop_point(added);
      fresh[count] = {places.x[i], places.y[i], places.z[i], false, false, false, 0};
    }
    after.voxels.insert(after.voxels.end(), fresh, fresh + count);
  }
}

template <class Number>
inline VoxelMemory take_points(const Number* xyz, const World& world, const SensorFrame& frame,
                               const SensorOptions& options, const VoxelMemory& before,
                               SensorBuffers& buffers) {
  const Transform& pose = frame.world_from_sensor;
  VoxelMemory after;
  after.grid = Grid(pose.origin, options.voxel);
  const Transform places_from_sensor = after.grid.places_from(pose);
  const auto filter = [&](auto wanted) {
    return BodyFilter(known_bodies(world, pose, wanted), options.self_filter);
  };
  BodyFilter robot = filter([&](uint32_t slot) { return !world.body(slot).is_obstacle; });
  BodyFilter obstacles = filter([&](uint32_t slot) { return world.body(slot).is_obstacle; });

  label_returns(xyz, frame.count, options, robot, obstacles, buffers.labels);
  if (frame.width)
    FlyingPixelFilter(frame, robot.bodies(), options.self_filter, buffers.labels).run();
  if (options.min_points > 1)
    ignore_sparse(xyz, places_from_sensor, options.min_points, buffers.labels);
  after.voxels.reserve(before.voxels.size() * 9 / 8);
  after.addresses.reserve(after.voxels.capacity());
  enter_returns(xyz, places_from_sensor, buffers, after);

  Recall recall(frame, after.grid, buffers.labels, buffers.depths, robot, options);
  std::vector<Voxel> remembered = unseen(before, buffers.voxels, after.grid);
  if (frame.origin_known) {
    recall.forget(remembered);
  } else {
    after.robot_boxes = before.robot_boxes;
    const bool robot_moved = note_motion(robot.bodies(), pose, after.robot_boxes);
    recall.forget_from_any_origin(remembered, robot_moved);
  }
  if (const std::vector<uint32_t>& slots = frame.new_bodies; !slots.empty()) {
    const auto is_new = [&](uint32_t slot) {
      return std::binary_search(slots.begin(), slots.end(), slot);
    };
    recall.drop_explained(remembered, filter(is_new));
  }
  after.horizon = recall.drop_excess(remembered);
  for (size_t first = 0; first < remembered.size(); first += PointBatch::kSize) {
    const VoxelKeys keys = VoxelKeys::of(remembered, first);
    buffers.voxels.add(keys, PointBatch::first(keys.size), after.addresses);
  }
  after.voxels.insert(after.voxels.end(), remembered.begin(), remembered.end());
  after.bricks = buffers.voxels.corners();
  after.cloud = buffers.voxels.to_cloud(after);
  return after;
}

inline VoxelMemory take_frame(const World& world, const SensorFrame& frame,
                              const SensorOptions& options, const VoxelMemory& before) {
  static thread_local SensorBuffers buffers;
  if (frame.floats) return take_points(frame.floats, world, frame, options, before, buffers);
  return take_points(frame.doubles, world, frame, options, before, buffers);
}

}  // namespace vrc::VRC_ISA
