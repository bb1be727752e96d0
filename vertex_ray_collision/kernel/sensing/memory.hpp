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

class Recall {
 public:
  Recall(const SensorFrame& frame, const Grid& grid, const DepthMap& depths, BodyFilter& robot,
         const Shape* raised, const SensorOptions& options)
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
    std::vector<Sight> sights(voxels.size());
    const std::vector<uint32_t> shadowed = drop_seen_past(voxels, sights);
    hold_hidden(voxels, shadowed, sights);
    drop_expired(voxels, sights);
  }

  // The same when the rays may start anywhere. Then nothing is seen past, and the robot may hide
  // any voxel, unless it still stands as it did when that voxel was last seen.
  void forget_from_any_origin(std::vector<Voxel>& voxels, bool robot_moved) {
    std::vector<Sight> sights(voxels.size());
    for (size_t i = 0; i < voxels.size(); ++i) {
      const Vec3 point = point_of(voxels[i]);
      voxels[i].robot_moved |= robot_moved;
      const bool may_be_hidden = voxels[i].robot_moved && from_robot(point) <= kHoldingDistance;
      sights[i] = may_be_hidden || lasting_.holds(point) ? kHeld : kNoReturn;
    }
    drop_expired(voxels, sights);
  }

  // Drops the voxels that are these bodies, seen before they were modelled.
  void drop_explained(std::vector<Voxel>& voxels, BodyFilter bodies) const {
    size_t count = 0;
    for (size_t first = 0; first < voxels.size(); first += PointBatch::kSize) {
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
    keep_if(voxels, [&](const Voxel& voxel) { return distance(voxel) < *horizon; });
    return *horizon;
  }

 private:
  // The first stretch (metres) of a ray through the sensor's housing hides nothing.
  static constexpr double kWindow = 0.03;

  enum Sight : uint8_t { kReturn, kNoReturn, kHeld };

  template <class Test>
  [[gnu::flatten]] static void keep_if(std::vector<Voxel>& voxels, Test test) {
    size_t count = 0;
    for (const Voxel voxel : voxels) {
      voxels[count] = voxel;
      count += test(voxel);
    }
    voxels.resize(count);
  }

  void drop_expired(std::vector<Voxel>& voxels, const std::vector<Sight>& sights) const {
    for (size_t i = 0; i < voxels.size(); ++i) {
      voxels[i].age += sights[i] == kHeld || voxels[i].held ? 0 : elapsed_;
      voxels[i].held = sights[i] == kHeld;
    }
    keep_if(voxels, [&](const Voxel& voxel) { return voxel.age < options_.memory; });
  }

  // In the sensor's frame.
  Vec3 point_of(const Voxel& voxel) const {
    const Vec3 place{double(int32_t(voxel.x)), double(int32_t(voxel.y)), double(int32_t(voxel.z))};
    return metres_from_steps_ * (place - sensor_place_);
  }

  PointBatch batch_at(const std::vector<Voxel>& voxels, size_t first) const {
    return {std::min(PointBatch::kSize, voxels.size() - first),
            [&](size_t i) { return point_of(voxels[first + i]); }};
  }

  double from_robot(const Vec3& point) const { return max(robot_bounds_.gap({point, point}), 0); }

  // Also marks the voxels that last, or that are near the robot or behind its returns.
  // Returns those of the rest that lie behind the box around the robot.
  [[gnu::flatten]] std::vector<uint32_t> drop_seen_past(std::vector<Voxel>& voxels,
                                                        std::vector<Sight>& sights) {
    const auto radius = float(kHalfDiagonal * options_.voxel);
    std::vector<uint32_t> shadowed;
    uint32_t count = 0;
    for (size_t first = 0; first < voxels.size(); first += PointBatch::kSize) {
      const PointBatch batch = batch_at(voxels, first);
      const Directions directions(batch);
      depths_.prefetch(directions, batch.size);
      const uint64_t candidates = batch.near(robot_bounds_, options_.self_filter) & batch.all();
      const uint64_t near_robot =
          candidates ? robot_.matches(batch, batch.bounds(), candidates) : 0;
      uint64_t staying = 0, holding = near_robot, blank = 0;
      for (size_t i = 0; i < batch.size; ++i) {
        const float range = directions.range(i);
        const bool is_near = near_robot >> i & 1;
        const double distance = from_robot(batch[i]);
        const auto nearest = depths_.nearest_around(directions[i], radius, range);
        // On the robot's outline only its meshes decide, or what was last seen there would stay.
        const bool hidden = nearest && nearest->label == Label::kRobot && nearest->range <= range &&
                            !depths_.shows_more_than_robot(directions[i]);
        const bool is_passed =
            nearest && nearest->range > range + margin(nearest->label, is_near, distance);
        const bool rests = is_passed && raised_ && raised_->place_near(batch[i], 0);
        const bool stays = !is_passed || rests;
        const bool lasts = rests || lasting_.holds(batch[i]);
        holding |= uint64_t(lasts || (hidden && distance <= kHoldingDistance)) << i;
        blank |= uint64_t(!nearest) << i;
        staying |= uint64_t(stays) << i;
      }
      const uint64_t behind = batch.behind(robot_bounds_) & ~holding;
      for (; staying; ++count) {
        const size_t i = pop_point(staying);
        voxels[count] = voxels[first + i];
        sights[count] = holding >> i & 1 ? kHeld : blank >> i & 1 ? kNoReturn : kReturn;
        if (behind >> i & 1) shadowed.push_back(count);
      }
    }
    voxels.resize(count);
    return shadowed;
  }

  // How much farther than a point a return must be to disprove it. The return may be that very
  // point, displaced by noise. If it is checked, it stands in for the point. If not, it must be
  // clearly farther, and most of all where the self filter may have swallowed the point.
  double margin(Label label, bool near_robot, double distance) const {
    const double noise = max(options_.self_filter, options_.voxel);
    if (label >= Label::kDoubtful) return kInfinity;
    if (label == Label::kFringe) return kFringeDepth;
    if (near_robot) return label == Label::kRobot ? 2 * noise : noise / 2;
    if (label == Label::kModelled) return -options_.voxel / 2;  // it is that surface, or gone
    return label == Label::kKept ? -kStandInShare * distance : noise / 2;
  }

  // The robot also hides where it gives no return, being too near or too dark.
  [[gnu::flatten]] void hold_hidden(const std::vector<Voxel>& voxels,
                                    const std::vector<uint32_t>& rows,
                                    std::vector<Sight>& sights) const {
    for (size_t first = 0; first < rows.size(); first += PointBatch::kSize) {
      const PointBatch batch(std::min(PointBatch::kSize, rows.size() - first),
                             [&](size_t i) { return point_of(voxels[rows[first + i]]); });
      for (size_t b = 0; b < is_housing_.size(); ++b) {
        const KnownBody& body = robot_.bodies()[b];
        for (uint64_t points = batch.behind(body) & batch.all(); points;) {
          const size_t i = pop_point(points);
          Sight& sight = sights[rows[first + i]];
          // Where a return comes from, the sensor looks out of its housing.
          if (sight == kHeld || (is_housing_[b] && sight == kReturn)) continue;
          if (from_robot(batch[i]) > kHoldingDistance) continue;
          if (body.hides(batch[i], is_housing_[b] ? kWindow : 0)) sight = kHeld;
        }
      }
    }
  }

  const DepthMap& depths_;
  BodyFilter& robot_;
  const SensorOptions& options_;
  const float elapsed_;
  const Box robot_bounds_;
  const Reach lasting_;  // in the sensor's frame
  std::optional<KnownBody> raised_;
  Rotation metres_from_steps_;
  Vec3 sensor_place_;
  std::vector<bool> is_housing_;  // per body of the robot
};

}  // namespace vrc::VRC_ISA
