// Something thin that comes to rest on the robot vanishes in the self filter. Its returns still
// stand off the robot's surface, and keep the voxels that it left on its way there.
#pragma once

#include "returns.hpp"

namespace vrc::VRC_ISA {

// Balls around those returns, in the sensor's frame. `flush` finds the points on the surface.
template <class Number>
inline std::shared_ptr<Shape> raised_returns(const Number* xyz, const std::vector<Label>& labels,
                                             const KnownBody& remembered, double radius,
                                             BodyFilter flush) {
  std::vector<Vec3> found;
  for (size_t first = 0; first < labels.size(); first += kBatchSize) {
    const uint64_t of_robot = labelled(labels, first, Label::kRobot);
    if (!of_robot) continue;
    const PointBatch batch = batch_at(xyz, first, labels.size());
    Box bounds;
    for (uint64_t points = of_robot; points;) bounds.add(batch[pop_point(points)]);
    if (!remembered.place_near(bounds.center(), norm(bounds.half()) + radius)) continue;
    const uint64_t raised = of_robot & ~flush.matches(batch, bounds, of_robot);
    // Noise seldom raises three in a row.
    for (uint64_t points = raised & raised << 1 & raised >> 1; points;)
      found.push_back(batch[pop_point(points)]);
  }
  return found.empty() ? nullptr : std::make_shared<Shape>(std::move(found), radius);
}

}  // namespace vrc::VRC_ISA
