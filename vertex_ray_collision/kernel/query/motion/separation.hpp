// Proves two arms apart wherever each is on a path of its own. A plane between two stretches
// clears them however long they are, so stretches are halved only where none is found.
#pragma once

#include "../depth/placed_shape.hpp"
#include "advancement.hpp"

namespace vrc::VRC_ISA {

// Where the robot's elements are at each row of a path, and how far they stray in between.
class Trail {
 public:
  Trail(const World& world, const double* path, size_t count)
      : chain_(*world.model->chain),
        elements_(world.model->active),
        moves_(elements_.size()),
        frames_(count, std::vector<Transform>(chain_.joints.size() + 1)) {
    const size_t width = chain_.variable_count;
    ChainRates rates(chain_);
    for (size_t row = 0; row < count; ++row) {
      std::vector<Transform>& frames = frames_[row];
      chain_.poses({}, path + row * width, frames.data() + 1);
      rates.set(JointCurve(path + (row ? row - 1 : 0) * width, width, 1));
      for (size_t e = 0; e < elements_.size(); ++e) {
        const Element& it = elements_[e];
        const Rates own = rates.of(it);
        knots_.push_back({frames[it.frame + 1] * it.frame_from_shape, own.sag(1)});
        if (own.speed > 0) moves_[e] = true;
      }
    }
  }

  // The rows from `first` to `last`, for one element.
  struct Stretch {
    const Trail* trail;
    uint32_t e;
    size_t first, last;

    const Shape& shape() const { return *trail->elements_[e].shape; }
    const Transform& pose(size_t row) const { return trail->knot(e, row).pose; }
    const Transform& middle() const { return pose((first + last) / 2); }
    Stretch half(bool later) const {
      return {trail, e, later ? (first + last) / 2 : first, later ? last : (first + last) / 2};
    }

    // The most of of_pose(pose) on the way, if that changes no faster than the element moves.
    template <class OfPose>
    double most(OfPose of_pose) const {
      double found = -kInfinity, sag = 0;
      for (size_t row = first; row <= last; ++row) {
        found = max(found, of_pose(pose(row)));
        if (row > first) sag = max(sag, trail->knot(e, row).sag);
      }
      return found + sag + 2 * kFloatSlack * shape().radius;
    }
    double travel() const {
      return most([&](const Transform& it) { return displacement(middle(), it, shape().radius); });
    }
    // How far a point of it may be off along a normal, at the middle, given each joint's doubt.
    double error(const Vec3& point, const Vec3& normal, const std::vector<double>& doubt) const {
      double sum = 0;
      for (int frame = trail->elements_[e].frame; frame >= 0;) {
        const Joint& joint = trail->chain_.joints[frame];
        const Transform& it = trail->frames_[(first + last) / 2][frame + 1];
        const Vec3 pull =
            joint.type == JointType::kPrismatic ? normal : cross(point - it.origin, normal);
        if (joint.type != JointType::kFixed)
          sum += std::abs(joint.multiplier * dot(it.rotation.z, pull)) * doubt[joint.variable];
        frame = joint.parent;
      }
      return sum;
    }
    double box_extent(const Vec3& along) const {
      return most([&](const Transform& it) {
        return dot(along, it.origin) + dot(abs(it.rotation.undo(along)), shape().half);
      });
    }
    double extent(const Vec3& along) const {
      return most([&](const Transform& it) {
        return dot(along, PlacedShape{&shape(), it}.farthest(along));
      });
    }
  };

  Stretch whole(uint32_t e) const { return {this, e, 0, frames_.size() - 1}; }
  bool moves(uint32_t e) const { return moves_[e]; }

 private:
  struct Knot {
    Transform pose;  // base from shape
    double sag;      // on the way here
  };

  const Knot& knot(uint32_t e, size_t row) const { return knots_[row * elements_.size() + e]; }

  const Chain& chain_;
  const std::vector<Element>& elements_;
  std::vector<bool> moves_;
  std::vector<std::vector<Transform>> frames_;  // by row, the base first
  std::vector<Knot> knots_;
};

// The stretches must keep `reach`, and the doubt that bears on them, which is at most `most_error`.
inline bool are_apart(const Trail::Stretch& a, const Trail::Stretch& b, double reach,
                      double most_error, const std::vector<double>& doubt) {
  const Vec3 between = b.middle().origin - a.middle().origin;
  if (norm(between) > kTouch &&
      -b.box_extent(unit(between) * -1) - a.box_extent(unit(between)) > reach + most_error)
    return true;
  const double way_a = a.travel(), way_b = b.travel();
  const Transform b_from_a = b.middle().undo(a.middle());
  const auto near =
      nearest_within(a.shape(), b.shape(), b_from_a, reach + most_error + way_a + way_b);
  if (!near) return true;
  if (near->distance <= reach) return false;
  const Vec3 on_a = b.middle() * near->on_a, on_b = b.middle() * near->on_b;
  const Vec3 normal = unit(on_b - on_a);
  const double needed =
      reach + min(a.error(on_a, normal, doubt) + b.error(on_b, normal, doubt), most_error);
  if (near->distance <= needed) return false;
  if (-b.extent(normal * -1) - a.extent(normal) > needed) return true;
  const auto apart = [&](const Trail::Stretch& x, const Trail::Stretch& y) {
    return are_apart(x, y, reach, most_error, doubt);
  };
  const bool splits_a = a.last - a.first > 1, splits_b = b.last - b.first > 1;
  if (splits_a && (way_a > way_b || !splits_b))
    return apart(a.half(true), b) && apart(a.half(false), b);
  return splits_b && apart(a, b.half(true)) && apart(a, b.half(false));
}

// The pairs that it cannot show apart. The paths start alike, and have two rows or more. A floor
// or a pad rule holds as it is, without the doubt.
inline std::vector<BodyPair> unseparated(const World& world, const double* first,
                                         size_t first_count, const double* second,
                                         size_t second_count, const Floors& floors,
                                         const JointDoubt& doubt) {
  const Trail one(world, first, first_count), other(world, second, second_count);
  std::vector<double> ways;
  for (uint32_t e = 0; e < world.model->active.size(); ++e)
    ways.push_back(2 * (one.whole(e).travel() + other.whole(e).travel()) + doubt.metres);
  const double longest = ways.empty() ? 0 : *std::max_element(ways.begin(), ways.end());
  Stage stage(world, first, &floors);
  std::vector<BodyPair> left;
  for (const Candidate& c :
       stage.candidates([&](uint32_t e) { return is_obstacle(e) ? 0 : ways[e]; }, longest)) {
    if (std::find(left.begin(), left.end(), stage.bodies(c)) != left.end()) continue;
    const bool is_exact = floors.pairs.count(stage.bodies(c)) || stage.has_own_padding(c);
    const auto is_apart = [&](uint32_t a, uint32_t b) {
      return stage.element(a).on_robot && stage.element(b).on_robot && !other.moves(a) &&
             !one.moves(b) && !either_may_slip(stage.shape(a), stage.shape(b), stage.reach(c)) &&
             are_apart(one.whole(a), other.whole(b), stage.reach(c), is_exact ? 0 : doubt.metres,
                       doubt.joints);
    };
    if (!is_apart(c.a, c.b) && !is_apart(c.b, c.a)) left.push_back(stage.bodies(c));
  }
  return left;
}

}  // namespace vrc::VRC_ISA
