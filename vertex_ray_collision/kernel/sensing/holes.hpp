// A hole in an image may be a thing. A stereo matcher drops one that covers few pixels, which
// leaves a hole about twice as wide as high: the thing, and beside it what it hides from the second
// eye. A black thing leaves a hole of any shape, which stands out where the model promises returns.
#pragma once

#include "depth_map.hpp"
#include "surfaces.hpp"

namespace vrc::VRC_ISA {

struct Hole {
  // The unit vector at a share of its width.
  Vec3 way(double share) const { return unit(unit(left) * (1 - share) + unit(right) * share); }

  // Otherwise it is what an edge hides from the second eye.
  bool is_in_one_surface() const {
    constexpr double kStep = 1.3;
    return norm(left) <= kStep * norm(right) && norm(right) <= kStep * norm(left);
  }

  Vec3 left, right;   // the means of the returns on either side
  int width, height;  // pixels
};

struct Holes {
  std::vector<Hole> small;
  // For each large one in a modelled surface, the points that it lacks of that surface.
  std::vector<std::vector<Vec3>> large;
};

class HoleFinder {
 public:
  HoleFinder(const LabelledImage& image, double spacing)
      : image_(image), spacing_(spacing), states_(image.frame.count, kNew) {}

  Holes find() {
    const std::vector<Label>& labels = image_.labels;
    Holes holes;
    int count = 0;
    image_.for_each(Label::kNoReturn, [&](int pixel) {
      if (pixel < image_.width || labels[pixel - 1] == Label::kNoReturn) return;
      if (states_[pixel] != kNew) return;
      if (is_enclosed(pixel) && patch_.size() >= kSmallest) {
        const Hole hole = measured();
        if (is_large(hole) && is_in_modelled()) {
          holes.large.push_back(lacking(hole));
        } else if (patch_.size() <= kLargest && hole.is_in_one_surface()) {
          ++count;
          if (is_oblong(hole)) holes.small.push_back(hole);
        }
      }
      for (const int member : patch_) states_[member] = kDone;
    });
    if (count > kMostHoles) holes.small.clear();  // poor texture has riddled the image
    return holes;
  }

 private:
  static constexpr size_t kSmallest = 12, kLargest = 500;  // pixels; matchers drop up to 200
  static constexpr int kMostHoles = 16;

  enum State : uint8_t { kNew, kInPatch, kDone };

  // Whether a pixel's blank borders on neither the robot nor the image's edge.
  bool is_enclosed(int first) {
    patch_.assign(1, first);
    states_[first] = kInPatch;
    for (size_t i = 0; i < patch_.size(); ++i) {
      int sides = 0;
      image_.for_neighbours(patch_[i], [&](int other) {
        sides += image_.labels[other] != Label::kRobot && states_[other] != kDone;
        if (image_.labels[other] != Label::kNoReturn || states_[other] != kNew) return;
        states_[other] = kInPatch;
        patch_.push_back(other);
      });
      if (sides < 4) return false;
    }
    return true;
  }

  Hole measured() const {
    Box box;
    Vec3 left{}, right{};
    int runs = 0;
    for (const int pixel : patch_) {
      box.add({double(pixel % image_.width), double(pixel / image_.width), 0});
      if (states_[pixel + 1] != kInPatch) right = right + image_.frame.point(pixel + 1);
      if (states_[pixel - 1] == kInPatch) continue;
      left = left + image_.frame.point(pixel - 1);
      ++runs;
    }
    const Vec3 size = box.high - box.low;
    return {left * (1.0 / runs), right * (1.0 / runs), int(size.x) + 1, int(size.y) + 1};
  }

  bool is_oblong(const Hole& hole) const {
    constexpr double kNarrowest = 1.2, kWidest = 3, kFilled = 0.55;
    const double aspect = double(hole.width) / hole.height;
    const bool is_solid = double(patch_.size()) >= kFilled * hole.width * hole.height;
    return is_solid && aspect >= kNarrowest && aspect <= kWidest;
  }

  double pixel_side(const Hole& hole) const {
    return image_.frame.tolerances.pixel * norm(hole.left);
  }

  bool is_large(const Hole& hole) const {
    constexpr double kSide = 0.06;  // metres on the surface
    const double thickness = double(patch_.size()) / std::max(hole.width, hole.height);
    return thickness * pixel_side(hole) >= kSide;
  }

  bool is_in_modelled() const {
    int votes = 0;  // three quarters of its rim
    for (const int pixel : patch_)
      image_.for_neighbours(pixel, [&](int other) {
        if (states_[other] != kInPatch) votes += image_.labels[other] == Label::kModelled ? 1 : -3;
      });
    return votes >= 0;
  }

  // Between the returns at the ends of its rows.
  std::vector<Vec3> lacking(const Hole& hole) const {
    const int stride = int(std::clamp(spacing_ / pixel_side(hole), 1.0, 1e3));
    std::vector<Vec3> points;
    for (const int first : patch_) {
      if (states_[first - 1] == kInPatch || first / image_.width % stride) continue;
      int end = first;
      while (states_[end] == kInPatch) ++end;
      const Vec3 left = image_.frame.point(first - 1), right = image_.frame.point(end);
      for (int pixel = first; pixel < end; pixel += stride)
        points.push_back(left + (right - left) * ((pixel - first + 1.0) / (end - first + 1)));
    }
    return points;
  }

  const LabelledImage& image_;
  const double spacing_;  // metres
  std::vector<State> states_;
  std::vector<int> patch_;
};

// Otherwise the returns around a hole would show its place free.
inline void enter_hole(const Hole& hole, DepthMap& depths) {
  const size_t count = std::min(size_t(hole.width), kBatchSize);
  const double before_rim = norm(hole.left) / 2;
  const PointBatch middle(
      count, [&](size_t i) { return hole.way((double(i) + 0.5) / double(count)) * before_rim; });
  depths.add(Directions(middle), std::vector(count, Label::kHole).data(), count);
}

// Points along a hole, in the sensor's frame, wherever it is of a dropped thing's size. There are
// none if one of these bodies lies there, since that explains the hole.
inline std::vector<Vec3> points_along(const Hole& hole, double pixel, const SensorOptions& options,
                                      const std::vector<KnownBody>& known) {
  constexpr double kSmallest = 0.015, kLargest = 0.045, kFarthest = 10;  // metres
  constexpr double kOffRim = 0.9;  // of the rim's range; anything farther may be the rim itself
  const double angle = hole.height * pixel, rim = min(norm(hole.left), norm(hole.right));
  const double nearest = max(kSmallest / angle, options.min_range);
  const double farthest = std::min({kLargest / angle, rim, options.max_range, kFarthest});
  std::vector<Vec3> points;
  for (double range = nearest; range < farthest; range += options.voxel)
    for (const double share : {0.25, 0.75}) {
      const Vec3 point = hole.way(share) * range;
      if (range < kOffRim * rim && is_near_any(known, point, 0)) return {};
      points.push_back(point);
    }
  return points;
}

// Points before a large hole, as high as a thing may stand there. There are none if one of these
// bodies hides some of it. Near the sensor, its minimum range explains the hole.
inline std::vector<Vec3> points_before(const std::vector<Vec3>& lacking,
                                       const SensorOptions& options,
                                       const std::vector<KnownBody>& known) {
  constexpr double kTallest = 0.3, kBlindZone = 0.35;  // metres
  for (const KnownBody& body : known) {
    const auto hides = [&](const Vec3& point) {
      return body.hides(point - unit(point) * 3 * options.self_filter, 0);
    };
    if (!body.is_housing() && std::any_of(lacking.begin(), lacking.end(), hides)) return {};
  }
  std::vector<Vec3> points;
  for (const Vec3& point : lacking) {
    const double nearest = std::max({norm(point) - kTallest, kBlindZone, options.min_range});
    for (double range = norm(point); range > nearest; range -= 2 * options.voxel)
      points.push_back(unit(point) * range);
  }
  return points;
}

// The places in the world where such a thing may be: along each hole that the frame before had
// too. They stay until they are seen free, or a new body takes their place.
inline std::vector<Vec3> suspect_places(const Holes& holes, const SensorFrame& frame,
                                        const SensorOptions& options, const VoxelMemory& before,
                                        const View& view, const std::vector<KnownBody>& known) {
  const Transform& pose = frame.world_from_sensor;
  std::vector<KnownBody> fresh;
  std::copy_if(known.begin(), known.end(), std::back_inserter(fresh),
               [&](const KnownBody& body) { return frame.is_new(body.slot); });
  std::set<std::array<double, 3>> cells;
  std::vector<Vec3> places;
  const auto add = [&](const Vec3& place, const View& unless_free_in) {
    if (sees_free(unless_free_in, place, options.voxel)) return;
    if (is_near_any(fresh, pose.undo(place), options.self_filter)) return;
    const auto cell = [&](int axis) { return std::floor(place[axis] / (2 * options.voxel)); };
    if (cells.insert({cell(0), cell(1), cell(2)}).second) places.push_back(place);
  };
  const auto had_hole = [&](const Vec3& place) {
    if (!before.view.faces_in_use) return true;
    const Vec3 point = before.view.world_from_sensor.undo(place);
    const auto nearest = DepthMap(before.view).nearest_around(point, options.voxel);
    return nearest && nearest->label == Label::kHole;
  };
  for (const std::vector<Vec3>& lacking : holes.large)
    for (const Vec3& point : points_before(lacking, options, known)) add(pose * point, before.view);
  for (const Hole& hole : holes.small)
    for (const Vec3& point : points_along(hole, frame.tolerances.pixel, options, known))
      if (had_hole(pose * point)) add(pose * point, before.view);
  for (const Vec3& place : before.suspects)
    if (frame.lasting.holds(place)) add(place, view);
  return places;
}

}  // namespace vrc::VRC_ISA
