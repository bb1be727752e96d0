// Stereo matching fattens the robot and fills in its corners.
#pragma once

#include "labelled_image.hpp"

namespace vrc::VRC_ISA {

// For each pixel of an image, the least range of the robot's pixels within about a radius. It is
// kept for square blocks of pixels, so a wide radius costs no more than a narrow one.
class NearestAround {
 public:
  NearestAround(const LabelledImage& image, double radius) : width_(image.width) {
    constexpr int kMostBlocks = 8;  // in a radius
    while (radius > kMostBlocks << shift_) ++shift_;
    columns_ = (width_ >> shift_) + 3;  // with an empty border
    squares_.assign(size_t(columns_) * size_t((image.height >> shift_) + 3), kHugeFloat);
    image.for_each(Label::kRobot, [&](int pixel) {
      const Vec3 point = image.frame.point(pixel);
      float& least = squares_[index_of(pixel / width_, pixel % width_)];
      least = std::min(least, float(dot(point, point)));
    });
    std::vector<float> other(squares_.size(), kHugeFloat);
    for (int step = 0; step << shift_ < radius; ++step) {
      spread(step % 2 == 0, other);  // squares and crosses in turn make an octagon
      squares_.swap(other);
    }
  }

  // The square of that range, or kHugeFloat.
  float square(int row, int column) const { return squares_[index_of(row, column)]; }

  // The columns of a row, from the first to past the last, outside which it is kHugeFloat.
  std::pair<int, int> span(int row) const {
    const float* blocks = &squares_[index_of(row, 0)];
    int first = 0, end = columns_ - 2;
    while (first < end && blocks[first] == kHugeFloat) ++first;
    while (first < end && blocks[end - 1] == kHugeFloat) --end;
    return {first << shift_, std::min(end << shift_, width_)};
  }

 private:
  int index_of(int row, int column) const {
    return ((row >> shift_) + 1) * columns_ + (column >> shift_) + 1;
  }

  void spread(bool diagonally, std::vector<float>& to) const {
    const int side = diagonally, up = -columns_, down = columns_;
    for (size_t start = columns_; start + columns_ < to.size(); start += columns_) {
      const float* __restrict from = &squares_[start];
      float* __restrict row = &to[start];
      const auto least = [from](int i, int by) {
        return std::min(from[i], std::min(from[i - by], from[i + by]));
      };
      for (int i = 1; i < columns_ - 1; ++i)
        row[i] = std::min(least(i, 1), std::min(least(i + up, side), least(i + down, side)));
    }
  }

  int width_, shift_ = 0, columns_ = 0;
  std::vector<float> squares_;
};

// The returns near the robot's outline are in doubt. A patch of them is real if it joins something
// farther out. It is also real if it stands well before the robot or apart from it, and is large or
// was seen arriving.
class Fringe {
 public:
  Fringe(const LabelledImage& image, const std::optional<KnownBody>& remembered)
      : image_(image), frame_(image.frame), labels_(image.labels), remembered_(remembered) {}

  // Returns the real ones that are before the robot at all.
  std::vector<int> mark() {
    if (std::find(labels_.begin(), labels_.end(), Label::kRobot) == labels_.end()) return {};
    const double pixels = frame_.tolerances.fringe, depth = frame_.tolerances.depth;
    const NearestAround nearest(image_, pixels);
    const int width = image_.width, height = image_.height;
    std::vector<int> doubtful, before, well_before;
    for (int row = 0; row < height; ++row)
      for (auto [column, end] = nearest.span(row); column < end; ++column) {
        const int pixel = row * width + column;
        if (labels_[pixel] != Label::kKept) continue;
        const float square = nearest.square(row, column);
        if (square == kHugeFloat) continue;
        const Vec3 point = frame_.point(pixel);
        const double share = dot(point, point) / square;
        const int inside = std::min({row, column, height - 1 - row, width - 1 - column});
        const bool stands_out = share < (1 - depth) * (1 - depth) && inside >= kBorder * pixels;
        (stands_out ? well_before : doubtful).push_back(pixel);
        if (share < 1) before.push_back(pixel);
      }
    image_.set(well_before, Label::kFringe);
    keep_patches(well_before, kAreaBefore, false);
    image_.set(doubtful, Label::kFringe);
    doubtful.insert(doubtful.end(), well_before.begin(), well_before.end());
    keep_joined(doubtful, int(kFollowed * pixels) + 1);
    keep_patches(doubtful, kAreaApart, true);
    const auto is_doubtful = [&](int pixel) { return labels_[pixel] == Label::kFringe; };
    before.erase(std::remove_if(before.begin(), before.end(), is_doubtful), before.end());
    return before;
  }

 private:
  // In widths of the fringe: where at an image's border depths are poor, and how far a surface is
  // followed. Otherwise whatever touches the fringe would make all of it real.
  static constexpr double kBorder = 0.4, kFollowed = 1.5;
  static constexpr double kAreaBefore = 5e-4, kAreaApart = 8e-4;  // square metres
  static constexpr size_t kSmallestPatch = 8;                     // pixels
  static constexpr double kArrival = 0.02;                        // metres from a voxel

  void keep_joined(const std::vector<int>& doubtful, int steps) {
    std::vector<int> front, next;
    for (const int pixel : doubtful)
      if (labels_[pixel] == Label::kFringe)
        image_.for_joined(pixel, Label::kKept, [&](int real) { front.push_back(real); });
    for (int step = 0; step < steps; ++step, front.swap(next)) {
      next.clear();
      for (const int pixel : front) keep_neighbours(pixel, next);
    }
  }

  void keep_neighbours(int pixel, std::vector<int>& kept) {
    image_.for_joined(pixel, Label::kFringe, [&](int other) {
      labels_[other] = Label::kKept;
      kept.push_back(other);
    });
  }

  // Keeps those that are large or were seen arriving.
  void keep_patches(const std::vector<int>& doubtful, double large, bool only_apart) {
    std::vector<int> patch, rejected;
    const auto was_seen = [&](int pixel) {
      return remembered_ && remembered_->place_near(frame_.point(pixel), kArrival);
    };
    for (const int first : doubtful) {
      if (labels_[first] != Label::kFringe) continue;
      labels_[first] = Label::kKept;
      patch.assign(1, first);
      bool is_attached = false;
      for (size_t i = 0; i < patch.size(); ++i) {
        keep_neighbours(patch[i], patch);
        if (only_apart && !is_attached)
          image_.for_joined(patch[i], Label::kRobot, [&](int) { is_attached = true; });
      }
      const double side = frame_.tolerances.pixel * norm(frame_.point(first));
      const bool is_large = double(patch.size()) * side * side >= large;
      const bool may_be_real = !is_attached && patch.size() >= kSmallestPatch;
      const auto has_arrived = [&] {
        return !is_bump(patch) && std::any_of(patch.begin(), patch.end(), was_seen);
      };
      if (!(may_be_real && (is_large || has_arrived())))
        rejected.insert(rejected.end(), patch.begin(), patch.end());
    }
    image_.set(rejected, Label::kFringe);
  }

  // Noise raises bumps on a modelled surface, each beside the last. They blend into it, while most
  // of a thing's outline stands before the background.
  bool is_bump(const std::vector<int>& patch) const {
    int blending = 0;
    for (const int pixel : patch) {
      const double behind = norm(frame_.point(pixel)) * (1 + frame_.tolerances.depth);
      image_.for_joined(pixel, Label::kModelled, [&](int) { ++blending; });
      image_.for_neighbours(pixel, [&](int other) {
        blending -= labels_[other] != Label::kNoReturn && norm(frame_.point(other)) > behind;
      });
    }
    return blending > 0;
  }

  const LabelledImage& image_;
  const SensorFrame& frame_;
  std::vector<Label>& labels_;
  const std::optional<KnownBody>& remembered_;
};

}  // namespace vrc::VRC_ISA
