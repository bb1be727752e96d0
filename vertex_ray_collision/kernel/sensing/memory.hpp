// Decides which of the voxels seen earlier are still taken to be there.
#pragma once

#include "depth_map.hpp"

namespace vrc::VRC_ISA {

// Farther than this (metres) from the robot, a hidden voxel's clock runs. Otherwise a robot that
// drives on would keep all that its own back hides.
constexpr double kHoldingDistance = 5;
// A checked return also stands in for a point behind it by up to this share of the point's distance
// from the robot. Otherwise noise would pile up behind every far surface.
constexpr double kStandInShare = 0.05;
// A thing this far (metres) before a return in the robot's fringe would not have merged with it.
constexpr double kFringeDepth = 0.1;

class MemoryFilter {
 public:
  MemoryFilter(const SensorFrame& frame, const Grid& grid, const DepthMap& depths,
               BodyFilter& robot, const Shape* raised, const SensorOptions& options)
      : depths_(depths),
        robot_(robot),
        options_(options),
        elapsed_(float(frame.elapsed)),
        robot_bounds_(robot.bounds()),
        lasting_{frame.world_from_sensor.undo(frame.lasting.center), frame.lasting.radius} {
    const Transform places_from_sensor = grid.places_from(frame.world_from_sensor);
    const Rotation back = frame.world_from_sensor.inverse().rotation;
    metres_from_steps_ = {back.x * grid.step, back.y * grid.step, back.z * grid.step};
    sensor_place_ = places_from_sensor.origin - Vec3{0.5, 0.5, 0.5};
    if (raised) raised_.emplace(*raised, raised->mesh_from_shape);
    for (const KnownBody& body : robot.bodies()) is_housing_.push_back(body.is_housing());
  }

  // Drops the voxels that the frame disproves, or whose time is up.
  void forget(std::vector<Voxel>& voxels) {
    std::vector<Reading> readings(voxels.size());
    const std::vector<uint32_t> shadowed = drop_seen_past(voxels, readings);
    hold_hidden(voxels, shadowed, readings);
    drop_expired(voxels, readings);
  }

  // The same when the rays may start anywhere. Then nothing is seen past, and the robot may hide
  // any voxel, unless it still stands as it did when that voxel was last seen.
  void forget_from_any_origin(std::vector<Voxel>& voxels, bool robot_moved) {
    std::vector<Reading> readings(voxels.size());
    for (size_t i = 0; i < voxels.size(); ++i) {
      const Vec3 point = point_of(voxels[i]);
      voxels[i].robot_moved |= robot_moved;
      const bool may_be_hidden = voxels[i].robot_moved && from_robot(point) <= kHoldingDistance;
      readings[i] = may_be_hidden || lasting_.holds(point) ? kHeld : kNoReturn;
    }
    drop_expired(voxels, readings);
  }

  // Drops the voxels that are these bodies, seen before they were modelled.
  void drop_explained(std::vector<Voxel>& voxels, BodyFilter bodies) const {
    size_t count = 0;
    for (size_t first = 0; first < voxels.size(); first += kBatchSize) {
      const PointBatch batch = batch_at(voxels, first);
      uint64_t others = batch.all() & ~bodies.matches(batch, batch.bounds(), batch.all());
      while (others) voxels[count++] = voxels[first + pop_point(others)];
    }
    voxels.resize(count);
  }

  // Drops the farthest voxels if there are too many. Returns from where on.
  double drop_excess(std::vector<Voxel>& voxels) const {
    if (voxels.size() <= options_.most_remembered) return kInfinity;
    const auto distance = [&](const Voxel& voxel) { return from_robot(point_of(voxel)); };
    std::vector<double> distances(voxels.size());
    std::transform(voxels.begin(), voxels.end(), distances.begin(), distance);
    const auto horizon = distances.begin() + ptrdiff_t(options_.most_remembered);
    std::nth_element(distances.begin(), horizon, distances.end());
    const auto is_beyond = [&](const Voxel& voxel) { return distance(voxel) >= *horizon; };
    voxels.erase(std::remove_if(voxels.begin(), voxels.end(), is_beyond), voxels.end());
    return *horizon;
  }

 private:
  // The first stretch (metres) of a ray through the sensor's housing hides nothing.
  static constexpr double kWindow = 0.03;

  enum Reading : uint8_t { kReturn, kNoReturn, kHeld };

  void drop_expired(std::vector<Voxel>& voxels, const std::vector<Reading>& readings) const {
    for (size_t i = 0; i < voxels.size(); ++i) {
      const bool is_held = readings[i] == kHeld;
      voxels[i].age += elapsed_ * float(!(is_held | voxels[i].held));
      voxels[i].held = is_held;
    }
    const auto has_expired = [&](const Voxel& voxel) { return !(voxel.age < options_.memory); };
    voxels.erase(std::remove_if(voxels.begin(), voxels.end(), has_expired), voxels.end());
  }

  // In the sensor's frame.
  Vec3 point_at(const Place& at) const {
    const Vec3 place{double(int32_t(at[0])), double(int32_t(at[1])), double(int32_t(at[2]))};
    return metres_from_steps_ * (place - sensor_place_);
  }

  Vec3 point_of(const Voxel& voxel) const { return point_at({voxel.x, voxel.y, voxel.z}); }

  PointBatch batch_at(const std::vector<Voxel>& voxels, size_t first) const {
    const Places places(voxels, first);
    return {places.size, [&](size_t i) { return point_at(places[i]); }};
  }

  double from_robot(const Vec3& point) const { return max(robot_bounds_.gap({point, point}), 0); }

  // Also marks the voxels that last, or that are near the robot or behind its returns.
  // Returns those of the rest that lie behind the box around the robot.
  [[gnu::flatten]] std::vector<uint32_t> drop_seen_past(std::vector<Voxel>& voxels,
                                                        std::vector<Reading>& readings) {
    const auto radius = float(kHalfDiagonal * options_.voxel);
    std::vector<uint32_t> shadowed;
    uint32_t count = 0;
    for (size_t first = 0; first < voxels.size(); first += kBatchSize) {
      const PointBatch batch = batch_at(voxels, first);
      const Directions directions(batch);
      const Returns nearest = depths_.nearest_around(directions, radius, batch.all());
      const uint64_t candidates = batch.near(robot_bounds_, options_.self_filter) & batch.all();
      const uint64_t near_robot =
          candidates ? robot_.matches(batch, batch.bounds(), candidates) : 0;
      const uint64_t passed = disproved(batch, nearest, near_robot) & batch.all();
      const uint64_t resting = resting_on_robot(batch, passed);
      uint64_t staying = (batch.all() & ~passed) | resting;
      uint64_t holding = near_robot | resting | batch.inside(lasting_);
      holding |= behind_robot_returns(batch, directions, nearest, staying & ~holding);
      const uint64_t blank = nearest.with(Label::kNoReturn);
      const uint64_t behind = batch.behind(robot_bounds_) & ~holding;
      for (; staying; ++count) {
        const size_t i = pop_point(staying);
        voxels[count] = voxels[first + i];
        readings[count] = holding >> i & 1 ? kHeld : blank >> i & 1 ? kNoReturn : kReturn;
        if (behind >> i & 1) shadowed.push_back(count);
      }
    }
    voxels.resize(count);
    return shadowed;
  }

  // The points whose return is far enough past them. The return may be that very point, displaced
  // by noise. If it is checked, it stands in for the point. If not, it must be clearly farther, and
  // most of all where the self filter may have swallowed the point.
  uint64_t disproved(const PointBatch& batch, const Returns& nearest, uint64_t near_robot) const {
    const double noise = max(options_.self_filter, options_.voxel);
    const Vec8 low = broadcast(robot_bounds_.low), high = broadcast(robot_bounds_.high);
    const auto stand_in = [&](size_t block) {
      const Vec8 below = low - batch.block(block), above = batch.block(block) - high;
      const Float8 gap = max(max(below.x, below.y, below.z), max(above.x, above.y, above.z), 0.f);
      return gap * float(-kStandInShare);
    };
    const uint64_t robot = nearest.with(Label::kRobot), modelled = nearest.with(Label::kModelled);
    const uint64_t ignored = nearest.with(Label::kIgnored), kept = nearest.with(Label::kKept);
    const uint64_t clearly = nearest.beyond(noise / 2);
    const uint64_t if_near = (robot & nearest.beyond(2 * noise)) | ((modelled | kept) & clearly);
    // A modelled return is that surface, or the point is gone.
    const uint64_t if_far = (robot & clearly) | (kept & nearest.beyond(stand_in)) |
                            (modelled & nearest.beyond(-options_.voxel / 2));
    return (near_robot & if_near) | (~near_robot & if_far) | (ignored & clearly) |
           (nearest.with(Label::kFringe) & nearest.beyond(kFringeDepth));
  }

  // Those of some points that a raised return keeps.
  uint64_t resting_on_robot(const PointBatch& batch, uint64_t points) const {
    uint64_t resting = 0;
    for (points &= raised_ ? batch.near(*raised_, 0) : 0; points;) {
      const size_t i = pop_point(points);
      resting |= uint64_t(bool(raised_->place_near(batch[i], 0))) << i;
    }
    return resting;
  }

  // Those of some points that the robot's returns hide. On its outline only its meshes decide, or
  // what was last seen there would stay.
  uint64_t behind_robot_returns(const PointBatch& batch, const Directions& directions,
                                const Returns& nearest, uint64_t points) const {
    uint64_t hidden = 0;
    for (points &= nearest.with(Label::kRobot) & ~nearest.beyond(0.0); points;) {
      const size_t i = pop_point(points);
      const bool is_near = from_robot(batch[i]) <= kHoldingDistance;
      hidden |= uint64_t(is_near && !depths_.shows_more_than_robot(directions[i])) << i;
    }
    return hidden;
  }

  // The robot also hides where it gives no return, being too near or too dark.
  [[gnu::flatten]] void hold_hidden(const std::vector<Voxel>& voxels,
                                    const std::vector<uint32_t>& rows,
                                    std::vector<Reading>& readings) const {
    for (size_t first = 0; first < rows.size(); first += kBatchSize) {
      const PointBatch batch(std::min(kBatchSize, rows.size() - first),
                             [&](size_t i) { return point_of(voxels[rows[first + i]]); });
      for (size_t b = 0; b < is_housing_.size(); ++b) {
        const KnownBody& body = robot_.bodies()[b];
        for (uint64_t points = batch.behind(body) & batch.all(); points;) {
          const size_t i = pop_point(points);
          Reading& reading = readings[rows[first + i]];
          // Where a return comes from, the sensor looks out of its housing.
          if (reading == kHeld || (is_housing_[b] && reading == kReturn)) continue;
          if (from_robot(batch[i]) > kHoldingDistance) continue;
          if (body.hides(batch[i], is_housing_[b] ? kWindow : 0)) reading = kHeld;
        }
      }
    }
  }

  const DepthMap& depths_;
  BodyFilter& robot_;
  const SensorOptions& options_;
  const float elapsed_;
  const Box robot_bounds_;
  const Ball lasting_;  // in the sensor's frame
  std::optional<KnownBody> raised_;
  Rotation metres_from_steps_;
  Vec3 sensor_place_;
  std::vector<bool> is_housing_;  // per body of the robot
};

}  // namespace vrc::VRC_ISA
