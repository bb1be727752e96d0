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
  const Label* labels = image.labels.data();
  for (const int step : {1, image.width})
    for (int first = 0, second = step; second < int(image.frame.count); ++first, ++second) {
      if (is_known(labels[first]) == is_known(labels[second])) continue;
      if (is_known(labels[first]))
        look_from(first, second);
      else
        look_from(second, first);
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
