// Finds the pixels of an image that may come from a known body although they are not on it.
#pragma once

#include "fringe.hpp"
#include "islands.hpp"

namespace vrc::VRC_ISA {

// The two pixels on a known body's edge may land anywhere behind it. Those that hang steeply behind
// it add nothing.
inline void ignore_mixed(const LabelledImage& image) {
  const auto is_known = [](Label label) { return label <= Label::kModelled; };
  const auto look_from = [&](int known, int beside) {
    const auto ignore = [&](int pixel) {
      if (image.labels[pixel] != Label::kKept || image.are_joined(known, pixel)) return;
      if (norm(image.frame.point(pixel)) > norm(image.frame.point(known)))
        image.labels[pixel] = Label::kIgnored;
    };
    ignore(beside);
    image.for_neighbours(beside, ignore);
  };
  for (const int step : {1, image.width})
    for (size_t first = 0; first + step < image.frame.count; first += kBatchSize) {
      const uint64_t here = labelled(image.labels, first, is_known);
      const uint64_t beside = labelled(image.labels, first + step, is_known);
      const size_t count = std::min(kBatchSize, image.frame.count - first - step);
      for (uint64_t edges = (here ^ beside) & PointBatch::first(count); edges;) {
        const int pixel = int(first + pop_point(edges));
        if (is_known(image.labels[pixel]))
          look_from(pixel, pixel + step);
        else
          look_from(pixel + step, pixel);
      }
    }
}

// Returns the pixels of what stands before the robot's outline.
inline std::vector<int> mark_doubtful(const LabelledImage& image,
                                      const std::vector<KnownBody>& known,
                                      const std::optional<KnownBody>& remembered,
                                      const View& before) {
  Islands::mark(image, known, before);
  ignore_mixed(image);
  return Fringe(image, remembered).mark();
}

}  // namespace vrc::VRC_ISA
