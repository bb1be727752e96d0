// From a frame and the voxels known so far to the voxels known now.
#pragma once

#include "doubtful_pixels.hpp"
#include "memory.hpp"
#include "raised.hpp"
#include "suspects.hpp"
#include "unseen.hpp"
#include "voxel_cloud.hpp"

namespace vrc::VRC_ISA {

// Reused from frame to frame, since fresh memory costs more than filling it.
struct SensorBuffers {
  std::vector<Label> labels;
  VoxelSet voxels;
};

// Returns whether the bodies no longer fill `boxes`, which are in the world, and if so renews
// those.
inline bool note_motion(const std::vector<KnownBody>& bodies, const Transform& world_from_sensor,
                        std::vector<OrientedBox>& boxes) {
  constexpr double kJitter = 1e-3;  // metres
  bool moved = bodies.size() != boxes.size();
  for (size_t i = 0; i < bodies.size() && !moved; ++i) {
    const Shape& shape = *bodies[i].shape;
    const double way =
        displacement(boxes[i].pose, world_from_sensor * bodies[i].pose, shape.radius);
    moved = way + norm(shape.half - boxes[i].half) > kJitter;
  }
  if (!moved) return false;
  boxes.clear();
  for (const KnownBody& body : bodies)
    boxes.push_back({world_from_sensor * body.pose, body.shape->half});
  return true;
}

// Enters each return in the depth map, and each one that is kept in its voxel.
template <class Number>
[[gnu::flatten]] inline void enter_returns(const Number* xyz, const SensorFrame& frame,
                                           SensorBuffers& buffers, DepthMap& depths,
                                           VoxelMemory& after) {
  const std::vector<Label>& labels = buffers.labels;
  const Transform places_from_sensor = after.grid.places_from(frame.world_from_sensor);
  const auto ray_to = [&](const Vec3& point) -> std::array<int8_t, 3> {
    if (!frame.origin_known) return {};
    const Vec3 way = frame.world_from_sensor.rotation * point;
    const Vec3 scaled = way * (127 / largest(abs(way)));
    return {int8_t(scaled.x), int8_t(scaled.y), int8_t(scaled.z)};
  };
  buffers.voxels.clear();
  for (size_t first = 0; first < labels.size(); first += kBatchSize) {
    const PointBatch batch = batch_at(xyz, first, labels.size());
    if (frame.origin_known) depths.add(Directions(batch), &labels[first], batch.size);

    const uint64_t kept = labelled(labels, first, Label::kKept);
    if (!kept) continue;
    const Places places = places_at(xyz, first, labels.size(), places_from_sensor);
    const VoxelKeys keys(places);
    VoxelSet::Addresses addresses;
    uint64_t added = buffers.voxels.add(keys, kept, addresses);
    Voxel fresh[kBatchSize];
    size_t count = 0;
    for (; added; ++count) {
      const size_t i = pop_point(added);
      fresh[count] = {places.x[i], places.y[i], places.z[i], false,
                      false,       false,       0,           ray_to(batch[i])};
      addresses[count] = addresses[i];
    }
    after.voxels.insert(after.voxels.end(), fresh, fresh + count);
    after.addresses.insert(after.addresses.end(), addresses.begin(), addresses.begin() + count);
  }
}

// Enters a point in the world that the frame does not show.
inline void enter_point(const Vec3& point, bool guessed, VoxelSet& voxels, VoxelMemory& after) {
  const Places place(after.grid.places_from(Transform{}) * point);
  VoxelSet::Addresses addresses;
  if (!voxels.add(VoxelKeys(place), 1, addresses)) return;
  after.voxels.push_back({place.x[0], place.y[0], place.z[0], false, false, guessed, 0, {}});
  after.addresses.push_back(addresses[0]);
}

// None of them may be there yet.
inline void enter_voxels(const std::vector<Voxel>& fresh, VoxelSet& voxels, VoxelMemory& after) {
  for (size_t first = 0; first < fresh.size(); first += kBatchSize) {
    const VoxelKeys keys(Places(fresh, first));
    VoxelSet::Addresses addresses;
    voxels.add(keys, PointBatch::first(keys.size), addresses);
    after.addresses.insert(after.addresses.end(), addresses.begin(), addresses.begin() + keys.size);
  }
  after.voxels.insert(after.voxels.end(), fresh.begin(), fresh.end());
}

template <class Number>
inline VoxelMemory take_points(const Number* xyz, const World& world, const SensorFrame& frame,
                               const SensorOptions& options, const VoxelMemory& before,
                               SensorBuffers& buffers) {
  const Transform& pose = frame.world_from_sensor;
  VoxelMemory after;
  after.grid = Grid(pose.origin, options.voxel);
  const auto filter = [&](auto wanted) {
    return BodyFilter(known_bodies(world, pose, wanted), options.self_filter);
  };
  BodyFilter robot = filter([&](uint32_t slot) { return !world.body(slot).is_obstacle; });
  ObstacleFilter obstacles(world, frame, options.self_filter);

  label_returns(xyz, frame.count, options, robot, obstacles, buffers.labels);
  std::optional<KnownBody> earlier;
  if (!before.voxels.empty())
    earlier.emplace(*before.cloud, pose.undo(before.cloud->mesh_from_shape));
  std::vector<KnownBody> known = known_bodies(world, pose, [](uint32_t) { return true; });
  if (earlier) known.push_back(*earlier);
  std::vector<int> hiding;
  if (frame.width)
    hiding = mark_doubtful(LabelledImage(frame, buffers.labels), known, earlier, before.view);
  std::shared_ptr<Shape> raised;
  if (const double flush = frame.tolerances.flush; earlier && flush < options.self_filter)
    raised = raised_returns(xyz, buffers.labels, *earlier, options.self_filter + options.voxel,
                            BodyFilter(robot.bodies(), flush));
  if (options.min_points > 1)
    ignore_sparse(xyz, after.grid.places_from(pose), options.min_points, buffers.labels);
  after.voxels.reserve(before.voxels.size() * 9 / 8);
  after.addresses.reserve(after.voxels.capacity());
  DepthMap depths;
  enter_returns(xyz, frame, buffers, depths, after);
  for (const Vec3& point : frame.put_down) enter_point(point, false, buffers.voxels, after);
  ImageHoles holes;
  if (frame.width && frame.origin_known)
    holes = HoleFinder(LabelledImage(frame, buffers.labels), options.voxel).find();
  for (const ImageHole& hole : holes.small) enter_hole(hole, depths);
  after.view = depths.view(pose);
  after.suspects = suspect_places(holes, frame, options, before, after.view, known);

  MemoryFilter memory(frame, after.grid, depths, robot, raised.get(), options);
  std::vector<Voxel> remembered = unseen(before, buffers.voxels, after.grid);
  if (frame.origin_known) {
    memory.forget(remembered);
  } else {
    after.robot_boxes = before.robot_boxes;
    const bool robot_moved = note_motion(robot.bodies(), pose, after.robot_boxes);
    memory.forget_from_any_origin(remembered, robot_moved);
  }
  if (!frame.new_bodies.empty())
    memory.drop_explained(remembered, filter([&](uint32_t slot) { return frame.is_new(slot); }));
  after.horizon = memory.drop_excess(remembered);
  enter_voxels(remembered, buffers.voxels, after);
  // No sensor sees the gap between the robot and what hides it.
  for (const int pixel : hiding) {
    const Vec3 back = frame.point(pixel) + unit(frame.point(pixel)) * frame.tolerances.thickness;
    if (buffers.labels[pixel] == Label::kKept)
      enter_point(pose * back, true, buffers.voxels, after);
  }
  for (const Brick& brick : buffers.voxels) after.bricks.push_back(brick.corner());
  after.cloud = cloud_of(buffers.voxels, after.grid);
  return after;
}

inline VoxelMemory take_frame(const World& world, const SensorFrame& frame,
                              const SensorOptions& options, const VoxelMemory& before) {
  static thread_local SensorBuffers buffers;
  if (frame.floats) return take_points(frame.floats, world, frame, options, before, buffers);
  return take_points(frame.doubles, world, frame, options, before, buffers);
}

}  // namespace vrc::VRC_ISA
