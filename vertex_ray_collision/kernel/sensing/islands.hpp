// Where something is nearer than its minimum range, or hides the scene from its second eye, a
// stereo camera gives a blank with islands of false matches in it.
#pragma once

#include "surfaces.hpp"

namespace vrc::VRC_ISA {

// Marks the islands as doubtful where one of these bodies may be the cause.
class Islands {
 public:
  static void mark(const LabelledImage& image, std::vector<KnownBody> bodies) {
    const auto is_far = [](const KnownBody& body) {
      return body.bounds.gap({Vec3{}, Vec3{}}) > kBlindZone || !body.place_near({}, kBlindZone);
    };
    bodies.erase(std::remove_if(bodies.begin(), bodies.end(), is_far), bodies.end());
    if (!bodies.empty()) Islands(image, std::move(bodies)).run();
  }

 private:
  static constexpr double kBlindZone = 0.3, kBaseline = 0.1, kStep = 0.03;  // metres, at most
  static constexpr double kLargest = 0.01;                                  // of the image

  enum State : uint8_t { kNew, kInPatch, kOnMainland };

  Islands(const LabelledImage& image, std::vector<KnownBody> bodies)
      : image_(image), near_(std::move(bodies), kStep), states_(image.frame.count, kNew) {}

  void run() {
    const std::vector<Label>& labels = image_.labels;
    for (int pixel = 1; pixel < int(labels.size()); ++pixel) {
      const bool is_shore = labels[pixel - 1] == Label::kNoReturn || pixel % image_.width == 0;
      if (!is_shore || labels[pixel] == Label::kNoReturn || states_[pixel] != kNew) continue;
      if (is_island(pixel) && has_cause(image_.frame.point(pixel)))
        image_.set(patch_, Label::kDoubtful);
      for (const int member : patch_) states_[member] = kOnMainland;
    }
  }

  // Whether a pixel's surface is small, and mostly borders on the blank.
  bool is_island(int first) {
    const auto largest = size_t(kLargest * double(states_.size()));
    int shore = 0;
    bool is_mainland = false;
    patch_.assign(1, first);
    states_[first] = kInPatch;
    for (size_t i = 0; i < patch_.size() && !is_mainland; ++i) {
      image_.for_neighbours(patch_[i], [&, pixel = patch_[i]](int other) {
        if (states_[other] == kInPatch) return;
        if (image_.labels[other] >= Label::kDoubtful) {
          ++shore;
        } else if (!is_level(pixel, other)) {
          --shore;
        } else if (states_[other] == kOnMainland) {
          is_mainland = true;
        } else {
          states_[other] = kInPatch;
          patch_.push_back(other);
        }
      });
      is_mainland |= patch_.size() > largest;
    }
    return !is_mainland && shore > 0;
  }

  // A matcher has taken out the specks of its own, so false matches hang together loosely.
  bool is_level(int pixel, int other) const {
    constexpr double kShare = 0.2;
    const double a = norm(image_.frame.point(pixel)), b = norm(image_.frame.point(other));
    return std::abs(a - b) <= kShare * min(a, b);
  }

  // The second eye lies along the image's rows.
  bool has_cause(const Vec3& point) {
    constexpr size_t kAcross = 5, kAlong = 9;
    const Vec3 way = unit(point);
    const PointBatch probes(kAcross * kAlong, [&](size_t i) {
      const double across = kBaseline * (double(i % kAcross) / (kAcross / 2) - 1);
      return way * (kBlindZone - kStep * double(i / kAcross)) + Vec3{across, 0, 0};
    });
    return near_.matches(probes, probes.bounds(), probes.all()) != 0;
  }

  const LabelledImage& image_;
  BodyFilter near_;
  std::vector<State> states_;
  std::vector<int> patch_;
};

}  // namespace vrc::VRC_ISA
