// A frame's points and labels as an image, and which neighbours in it lie on one surface.
#pragma once

#include "returns.hpp"

namespace vrc::VRC_ISA {

class LabelledImage {
 public:
  LabelledImage(const SensorFrame& its_frame, std::vector<Label>& its_labels)
      : frame(its_frame),
        labels(its_labels),
        width(int(frame.width)),
        height(int(frame.count / frame.width)) {}

  template <class Visit>
  void for_neighbours(int pixel, Visit visit) const {
    const int column = pixel % width;
    if (column > 0) visit(pixel - 1);
    if (column + 1 < width) visit(pixel + 1);
    if (pixel >= width) visit(pixel - width);
    if (pixel + width < width * height) visit(pixel + width);
  }

  // In scan order. A visit must not change the labels of later pixels.
  template <class Visit>
  void for_each(Label label, Visit visit) const {
    for (size_t first = 0; first < labels.size(); first += kBatchSize)
      for (uint64_t pixels = labelled(labels, first, label); pixels;)
        visit(int(first + pop_point(pixels)));
  }

  // Both must have a return.
  bool are_joined(int pixel, int other) const {
    // A step in range may be this many times the step across the ray, and this much noise (metres).
    constexpr double kSteepness = 2, kNoise = 0.005;
    const Vec3 point = frame.point(pixel), offset = frame.point(other) - point;
    const double along = dot(offset, point), slopes = kSteepness * kSteepness;
    // This settles most without a root: the squares of the two allowances already add up to it.
    const double allowed = slopes * dot(offset, offset) + kNoise * kNoise;
    if ((1 + slopes) * along * along < allowed * dot(point, point)) return true;
    const double step = std::abs(along) / norm(point);
    const double across = std::sqrt(max(dot(offset, offset) - step * step, 0.0));
    return step <= kSteepness * across + kNoise;
  }

  // Visits the neighbours of this label that lie on one surface with a pixel.
  template <class Visit>
  void for_joined(int pixel, Label label, Visit visit) const {
    for_neighbours(pixel, [&](int other) {
      if (labels[other] == label && are_joined(pixel, other)) visit(other);
    });
  }

  void set(const std::vector<int>& pixels, Label label) const {
    for (const int pixel : pixels) labels[pixel] = label;
  }

  const SensorFrame& frame;
  std::vector<Label>& labels;
  const int width, height;
};

}  // namespace vrc::VRC_ISA
