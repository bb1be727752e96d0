// A stereo matcher drops a thing that covers few pixels. That leaves a hole in the background,
// about twice as wide as high: the thing, and beside it what it hides from the second eye.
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

class HoleFinder {
 public:
  explicit HoleFinder(const LabelledImage& image)
      : image_(image), states_(image.frame.count, kNew) {}

  // Finds none in an image that poor texture has riddled with holes, since they then tell nothing.
  std::vector<Hole> find() {
    const std::vector<Label>& labels = image_.labels;
    std::vector<Hole> holes;
    int count = 0;
    for (int pixel = image_.width; pixel < int(labels.size()); ++pixel) {
      if (labels[pixel] != Label::kNoReturn || labels[pixel - 1] == Label::kNoReturn) continue;
      if (states_[pixel] != kNew) continue;
      if (is_enclosed(pixel) && patch_.size() >= kSmallest)
        if (const Hole hole = measured(); hole.is_in_one_surface()) {
          if (++count > kMostHoles) return {};
          if (is_oblong(hole)) holes.push_back(hole);
        }
      for (const int member : patch_) states_[member] = kDone;
    }
    return holes;
  }

 private:
  static constexpr size_t kSmallest = 12, kLargest = 500;  // pixels; matchers drop up to 200
  static constexpr int kMostHoles = 16;

  enum State : uint8_t { kNew, kInPatch, kDone };

  // Whether a pixel's blank is small, and borders on neither the robot nor the image's edge.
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
      if (sides < 4 || patch_.size() > kLargest) return false;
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

  const LabelledImage& image_;
  std::vector<State> states_;
  std::vector<int> patch_;
};

// Otherwise the returns around a hole would show its place free.
inline void enter_as_doubtful(const Hole& hole, DepthMap& depths) {
  const size_t count = std::min(size_t(hole.width), PointBatch::kSize);
  const double before_rim = norm(hole.left) / 2;
  const PointBatch middle(
      count, [&](size_t i) { return hole.way((double(i) + 0.5) / double(count)) * before_rim; });
  depths.add(Directions(middle), std::vector(count, Label::kDoubtful).data(), count);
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

// The places in the world where a dropped thing may be: along each hole that the frame before had
// too. They stay until they are seen free, or a new body takes their place.
inline std::vector<Vec3> suspect_places(const std::vector<Hole>& holes, const SensorFrame& frame,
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
  for (const Hole& hole : holes)
    for (const Vec3& point : points_along(hole, frame.tolerances.pixel, options, known))
      add(pose * point, before.view);
  for (const Vec3& place : before.suspects)
    if (frame.lasting.holds(place)) add(place, view);
  return places;
}

}  // namespace vrc::VRC_ISA
