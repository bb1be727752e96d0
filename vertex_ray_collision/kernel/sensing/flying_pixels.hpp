// A pixel on a depth edge may report any range between the two surfaces. Such a flying pixel lies
// steeply behind one of its neighbours and steeply before another. Only those beside a known body
// are left out, since they would alarm at once; a real surface seen edge-on looks the same.
#pragma once

#include "returns.hpp"

namespace vrc::VRC_ISA {

class FlyingPixelFilter {
 public:
  FlyingPixelFilter(const SensorFrame& frame, double self_filter, std::vector<Label>& labels)
      : frame_(frame),
        self_filter_(self_filter),
        labels_(labels),
        width_(int(frame.width)),
        height_(int(frame.count / frame.width)) {}

  void run() {
    const std::vector<uint8_t> suspects = kept_beside_known_bodies();
    const uint8_t* const end = suspects.data() + suspects.size();
    for (const uint8_t* at = suspects.data(); at != end; ++at) {
      at = static_cast<const uint8_t*>(std::memchr(at, 1, size_t(end - at)));
      if (!at) break;
      const auto pixel = int(at - suspects.data());
      if (is_flying(pixel)) labels_[pixel] = Label::kIgnored;
    }
  }

 private:
  static constexpr int kWindow = 2;  // pixels to each side
  static constexpr int kMostInSlit = 3;
  static constexpr double kSteepness = 2;  // the least step in range, per step across the ray

  static bool is_known(Label label) { return label <= Label::kModelled; }

  // 1 for at least the kept pixels with a known body in their window.
  std::vector<uint8_t> kept_beside_known_bodies() const {
    const ptrdiff_t count = ptrdiff_t(frame_.count), margin = kWindow * (width_ + 1);
    std::vector<uint8_t> known(count + 2 * margin), in_row(known.size()), beside(count);
    const auto spread = [count](const uint8_t* from, ptrdiff_t step, uint8_t* to) {
      for (ptrdiff_t offset = -kWindow * step; offset <= kWindow * step; offset += step)
        std::transform(to, to + count, from + offset, to, std::bit_or<uint8_t>());
    };
    std::transform(labels_.begin(), labels_.end(), known.begin() + margin,
                   [](Label label) { return is_known(label); });
    spread(known.data() + margin, 1, in_row.data() + margin);
    spread(in_row.data() + margin, width_, beside.data());
    std::transform(beside.begin(), beside.end(), labels_.begin(), beside.begin(),
                   [](uint8_t flag, Label label) { return flag & (label == Label::kKept); });
    return beside;
  }

  [[gnu::flatten]] bool is_flying(int pixel) const {
    const int row = pixel / width_, column = pixel % width_;
    const Vec3 point = frame_.point(pixel), ray = unit(point);
    bool behind = false, before = false, beside_body = false;
    int level = 0;  // the neighbours on one surface with it, and itself
    const int top = std::max(row - kWindow, 0), bottom = std::min(row + kWindow, height_ - 1);
    const int left = std::max(column - kWindow, 0), right = std::min(column + kWindow, width_ - 1);
    for (int v = top; v <= bottom; ++v)
      for (int u = left; u <= right; ++u) {
        const int neighbour = v * width_ + u;
        if (labels_[neighbour] == Label::kNoReturn) {
          before = true;
          continue;
        }
        const Vec3 offset = frame_.point(neighbour) - point;
        const double step = dot(offset, ray), across_squared = dot(offset, offset) - step * step;
        const bool steep = (std::abs(step) > self_filter_ / 2) &
                           (step * step > kSteepness * kSteepness * across_squared);
        level += !steep;
        behind |= steep & (step < 0);
        before |= steep & (step > 0);
        beside_body |=
            steep & is_known(labels_[neighbour]) & (across_squared <= self_filter_ * self_filter_);
      }
    // In a slit between two bodies, every pixel of the farther surface may be flying.
    return behind && (before || level <= kMostInSlit) && beside_body;
  }

  const SensorFrame& frame_;
  const double self_filter_;
  std::vector<Label>& labels_;
  const int width_, height_;
};

}  // namespace vrc::VRC_ISA
