// Where something is nearer than its minimum range, or hides the scene from its second eye, a
// stereo camera gives a blank with islands of false matches in it.
#pragma once

#include "depth_map.hpp"
#include "labelled_image.hpp"

namespace vrc::VRC_ISA {

// An island is a small patch of returns at about one range; a larger patch is mainland. The island
// is doubtful if a known body may be its cause, and it is tiny or mostly borders on the blank. Any
// other tiny one is doubtful until a second frame has it in the same place.
class Islands {
 public:
  static void mark(const LabelledImage& image, std::vector<KnownBody> bodies, const View& before) {
    const auto is_far = [](const KnownBody& body) {
      return body.bounds.gap({Vec3{}, Vec3{}}) > kBlindZone || !body.place_near({}, kBlindZone);
    };
    bodies.erase(std::remove_if(bodies.begin(), bodies.end(), is_far), bodies.end());
    if (bodies.empty()) return;
    Islands islands(image, bodies, before);
    // What seems to lie behind those bodies goes first, since it may hang on to a real surface.
    bodies.erase(std::remove_if(bodies.begin(), bodies.end(), std::mem_fn(&KnownBody::is_housing)),
                 bodies.end());
    islands.run([&](int pixel) {
      const auto hides = [&](const KnownBody& body) {
        return body.hides(image.frame.point(pixel), 0);
      };
      return std::any_of(bodies.begin(), bodies.end(), hides);
    });
    islands.run([](int) { return true; });
  }

 private:
  static constexpr double kBlindZone = 0.3, kBaseline = 0.1, kStep = 0.03;  // metres, at most
  static constexpr double kLargest = 0.01;                                  // of the image
  static constexpr double kTiny = 0.02;                                     // metres across

  enum State : uint8_t { kNew, kInPatch, kOnMainland };

  Islands(const LabelledImage& image, std::vector<KnownBody> bodies, const View& before)
      : image_(image), before_(before), near_(std::move(bodies), kStep) {}

  template <class Test>
  void run(Test is_wanted) {
    states_.assign(image_.frame.count, kNew);
    const std::vector<Label>& labels = image_.labels;
    const auto is_blank = [&](int pixel) { return labels[pixel] >= Label::kDoubtful; };
    for (int pixel = 1; pixel + 1 < int(labels.size()); ++pixel) {
      const bool is_shore = is_blank(pixel - 1) || is_blank(pixel + 1) || pixel % image_.width == 0;
      if (!is_shore || is_blank(pixel) || states_[pixel] != kNew || !is_wanted(pixel)) continue;
      if (const std::optional<int> shore = shore_of_island(pixel, is_wanted)) {
        const Vec3 point = image_.frame.point(pixel);
        if (is_tiny(point) ? has_cause(point) || is_new() : *shore > 0 && has_cause(point))
          image_.set(patch_, Label::kDoubtful);
      }
      for (const int member : patch_) states_[member] = kOnMainland;
    }
  }

  // If a pixel's surface is small: by how much more it borders on the blank than on other surfaces.
  template <class Test>
  std::optional<int> shore_of_island(int first, Test is_wanted) {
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
        } else if (!is_level(pixel, other) || !is_wanted(other)) {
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
    return is_mainland ? std::nullopt : std::optional(shore);
  }

  bool is_tiny(const Vec3& point) const {
    const double side = image_.frame.tolerances.pixel * norm(point);
    return double(patch_.size()) * side * side < kTiny * kTiny;
  }

  // Whether there was a frame before, and it had no return in the island's place.
  bool is_new() const {
    const DepthMap depths(before_);
    const Transform back = before_.world_from_sensor.undo(image_.frame.world_from_sensor);
    const auto was_there = [&](int pixel) {
      const Vec3 point = back * image_.frame.point(pixel);
      const auto nearest = depths.nearest_around(point, kTiny / 2);
      return nearest && std::abs(nearest->range - norm(point)) < kTiny / 2;
    };
    return before_.faces_in_use && std::none_of(patch_.begin(), patch_.end(), was_there);
  }

  bool is_level(int pixel, int other) const {
    constexpr double kShare = 0.05;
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
  const View& before_;
  BodyFilter near_;
  std::vector<State> states_;
  std::vector<int> patch_;
};

}  // namespace vrc::VRC_ISA
