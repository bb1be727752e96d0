// Bounds on how fast the points of a link move, and accelerate, while the joints follow a curve.
#pragma once

#include "body.hpp"
#include "chain.hpp"
#include "joint_curve.hpp"

namespace vrc {

// Upper bounds per unit of fraction, in metres.
struct Rates {
  double speed = 0, acceleration = 0;

  Rates operator+(const Rates& other) const {
    return {speed + other.speed, acceleration + other.acceleration};
  }
  Rates with_highest_of(const Rates& other) const {
    return {std::max(speed, other.speed), std::max(acceleration, other.acceleration)};
  }
  // How far a point can stray from its chord during `span` of the motion.
  double sag(double span) const { return acceleration * span * span / 8; }
};

class ChainRates {
 public:
  explicit ChainRates(const Chain& chain) : chain_(chain), strokes_(chain.joints.size()) {}

  void set(const JointCurve& curve) {
    for (size_t frame = 0; frame < strokes_.size(); ++frame) {
      const Joint& joint = chain_.joints[frame];
      if (joint.type == JointType::kFixed) continue;
      const VariableBounds bounds = curve.bounds(joint.variable);
      const double scale = std::abs(joint.multiplier);
      Stroke& stroke = strokes_[frame];
      stroke.middle = (bounds.low + bounds.high) / 2 * joint.multiplier + joint.offset;
      stroke.half_range = (bounds.high - bounds.low) / 2 * scale;
      stroke.speed = bounds.speed * scale;
      stroke.acceleration = bounds.acceleration * scale;
      stroke.cosine = std::cos(stroke.middle);
      stroke.sine = std::sin(stroke.middle);
    }
  }

  // Of any point of an element, as seen from the frame `observer`; -1 is the base.
  Rates of(const Element& element, int observer = -1) const {
    if (!element.on_robot) return {};
    const int shared = chain_.common_ancestor(element.frame, observer);
    MovingBall ball{element.frame_from_shape.origin, element.shape->radius, {}};
    for (int frame = element.frame; frame != shared; frame = chain_.joints[frame].parent) {
      carry(ball, frame, 1);
      ball.center = chain_.joints[frame].parent_from_rest * ball.center;
    }
    descend(ball, shared, observer);
    return ball.rates;
  }

 private:
  // What one joint does during the motion.
  struct Stroke {
    double middle, half_range, speed, acceleration;
    double cosine, sine;  // of the middle
  };

  // Joint by joint, it grows to hold all the places that the points can be in.
  struct MovingBall {
    Vec3 center;
    double radius;
    Rates rates;
  };

  void descend(MovingBall& ball, int from, int to) const {
    if (to == from) return;
    descend(ball, from, chain_.joints[to].parent);
    ball.center = chain_.joints[to].parent_from_rest.undo(ball.center);
    carry(ball, to, -1);
  }

  // Takes the ball across one joint: `sign` is 1 toward the base, and -1 away from it.
  void carry(MovingBall& ball, int frame, double sign) const {
    const Stroke& stroke = strokes_[frame];
    const JointType type = chain_.joints[frame].type;
    Vec3& center = ball.center;
    if (type == JointType::kPrismatic) {
      ball.rates = ball.rates + Rates{stroke.speed, stroke.acceleration};
      center.z += sign * stroke.middle;
      ball.radius += stroke.half_range;
    } else if (type == JointType::kRevolute) {
      const double arm = std::sqrt(center.x * center.x + center.y * center.y);
      const double lever = arm + ball.radius;
      const double centripetal = stroke.speed * stroke.speed * lever;
      const double coriolis = 2 * stroke.speed * ball.rates.speed;
      ball.rates.acceleration += centripetal + coriolis + stroke.acceleration * lever;
      ball.rates.speed += stroke.speed * lever;
      ball.radius += arm * std::min(stroke.half_range, 1.0);
      const double c = stroke.cosine, s = sign * stroke.sine;
      const Vec3 turned{c * center.x - s * center.y, s * center.x + c * center.y, center.z};
      center = stroke.half_range < 1 ? turned : Vec3{0, 0, center.z};
    }
  }

  const Chain& chain_;
  std::vector<Stroke> strokes_;  // per frame
};

}  // namespace vrc
