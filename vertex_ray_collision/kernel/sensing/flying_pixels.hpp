// A pixel on a depth edge may report any range between the two surfaces. Such a flying pixel lies
// steeply behind one of its neighbours and steeply before another. Only those beside a known body
// are left out, since they would alarm at once; a real surface seen edge-on looks the same.
#pragma once

#include "returns.hpp"

namespace vrc::VRC_ISA {

class FlyingPixelFilter {
 public:
  FlyingPixelFilter(const SensorFrame& frame, const std::vector<KnownBody>& robot,
                    double self_filter, std::vector<Label>& labels)
      : frame_(frame),
        self_filter_(self_filter),
        labels_(labels),
        width_(int(frame.width)),
        height_(int(frame.count / frame.width)) {
    for (const KnownBody& body : robot)
      if (!body.is_housing()) opaque_.push_back(&body);
  }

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
  static constexpr int kReach = 4;   // the same, from a speck to its body
  static constexpr int kMostInSpeck = 3, kMostInSlit = 10;  // pixels on one surface, in a window
  static constexpr double kSteepness = 2;  // the least step in range, per step across the ray

  static bool is_known(Label label) { return label <= Label::kModelled; }

  // 1 for at least the kept pixels with a known body within reach.
  std::vector<uint8_t> kept_beside_known_bodies() const {
    const ptrdiff_t count = ptrdiff_t(frame_.count), margin = kReach * (width_ + 1);
    std::vector<uint8_t> known(count + 2 * margin), in_row(known.size()), beside(count);
    const auto spread = [count](const uint8_t* from, ptrdiff_t step, uint8_t* to) {
      for (ptrdiff_t offset = -kReach * step; offset <= kReach * step; offset += step)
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

  // What a pixel sees within a square around it.
  struct Surroundings {
    bool behind = false, before = false;  // steeply, some neighbour
    bool beside_body = false;
    int level = 0;  // the neighbours on one surface with it, and itself
  };

  [[gnu::flatten]] bool is_flying(int pixel) const {
    const Surroundings near = surroundings(pixel, kWindow);
    if (near.level > kMostInSpeck)
      return near.behind && near.beside_body && (near.before || is_hidden(pixel, near.level));
    // In a slit between two bodies, every pixel of the farther surface may be flying. And where
    // all those of a body's tip are, the first that shows the body is further off.
    const Surroundings wide = surroundings(pixel, kReach);
    return wide.behind && wide.beside_body;
  }

  // In a slit, several flying pixels can pass for the background. One that the robot's mesh hides
  // would be remembered for as long as that link stands still, since no frame can see past it.
  bool is_hidden(int pixel, int level) const {
    const auto hides = [&](const KnownBody* body) { return body->hides(frame_.point(pixel), 0); };
    return level <= kMostInSlit && std::any_of(opaque_.begin(), opaque_.end(), hides);
  }

  Surroundings surroundings(int pixel, int window) const {
    const int row = pixel / width_, column = pixel % width_;
    const Vec3 point = frame_.point(pixel), ray = unit(point);
    const int top = std::max(row - window, 0), bottom = std::min(row + window, height_ - 1);
    const int left = std::max(column - window, 0), right = std::min(column + window, width_ - 1);
    Surroundings seen;
    for (int v = top; v <= bottom; ++v)
      for (int u = left; u <= right; ++u) {
        const int neighbour = v * width_ + u;
        if (labels_[neighbour] == Label::kNoReturn) {
          seen.before = true;
          continue;
        }
        const Vec3 offset = frame_.point(neighbour) - point;
        const double step = dot(offset, ray), across_squared = dot(offset, offset) - step * step;
        const bool steep = (std::abs(step) > self_filter_ / 2) &
                           (step * step > kSteepness * kSteepness * across_squared);
        seen.level += !steep;
        seen.behind |= steep & (step < 0);
        seen.before |= steep & (step > 0);
        seen.beside_body |=
            steep & is_known(labels_[neighbour]) & (across_squared <= self_filter_ * self_filter_);
      }
    return seen;
  }

  const SensorFrame& frame_;
  const double self_filter_;
  std::vector<Label>& labels_;
  const int width_, height_;
  std::vector<const KnownBody*> opaque_;
};

}  // namespace vrc::VRC_ISA
