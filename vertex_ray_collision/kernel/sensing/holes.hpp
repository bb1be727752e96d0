// A hole in an image may be a thing. A stereo matcher drops one that covers few pixels, which
// leaves a hole about twice as wide as high: the thing, and beside it what it hides from the second
// eye. A black thing leaves a hole of any shape, which stands out where the model promises returns.
#pragma once

#include "labelled_image.hpp"

namespace vrc::VRC_ISA {

struct ImageHole {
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

struct ImageHoles {
  std::vector<ImageHole> small;
  // For each large one in a modelled surface, the points that it lacks of that surface.
  std::vector<std::vector<Vec3>> large;
};

class HoleFinder {
 public:
  HoleFinder(const LabelledImage& image, double spacing)
      : image_(image), spacing_(spacing), states_(image.frame.count, kNew) {}

  ImageHoles find() {
    const std::vector<Label>& labels = image_.labels;
    ImageHoles holes;
    int count = 0;
    image_.for_each(Label::kNoReturn, [&](int pixel) {
      if (pixel < image_.width || labels[pixel - 1] == Label::kNoReturn) return;
      if (states_[pixel] != kNew) return;
      if (is_enclosed(pixel) && patch_.size() >= kSmallest) {
        const ImageHole hole = measured();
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

  ImageHole measured() const {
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

  bool is_oblong(const ImageHole& hole) const {
    constexpr double kNarrowest = 1.2, kWidest = 3, kFilled = 0.55;
    const double aspect = double(hole.width) / hole.height;
    const bool is_solid = double(patch_.size()) >= kFilled * hole.width * hole.height;
    return is_solid && aspect >= kNarrowest && aspect <= kWidest;
  }

  double pixel_side(const ImageHole& hole) const {
    return image_.frame.tolerances.pixel * norm(hole.left);
  }

  bool is_large(const ImageHole& hole) const {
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
  std::vector<Vec3> lacking(const ImageHole& hole) const {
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

}  // namespace vrc::VRC_ISA
