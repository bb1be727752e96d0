// One joint's commands, run through many first-order lags. The lag whose output has best explained
// the readings is the joint's model, and what then remains on average is its offset.
#pragma once

#include "vectors.hpp"

namespace vrc::control {

constexpr size_t kLagCount = 28;
constexpr double kOffsetTime = 0.2;  // seconds over which an offset is averaged

using PerLag = std::array<double, kLagCount>;

// 0, and then a geometric series.
inline PerLag lags_up_to(double longest) {
  PerLag lags{};
  for (size_t i = 1; i < kLagCount; ++i)
    lags[i] = longest * std::pow(0.015, double(kLagCount - 1 - i) / (kLagCount - 2));
  return lags;
}

// The first of the lags that is at least this long, or else the last.
inline size_t index_of(const PerLag& lags, double lag) {
  return size_t(std::lower_bound(lags.begin(), lags.end() - 1, lag) - lags.begin());
}

class LagBank {
 public:
  PerLag outputs{}, offsets{};
  size_t best = 0;
  size_t least = 0, most = kLagCount - 1;  // bound the lags that fit nearly as well

  double expected() const { return outputs[best]; }

  // Whether the joint is seen to lag, and maybe by more than the longest lag.
  bool is_too_short() const { return least > 0 && best + 1 == kLagCount; }

  // Each output closes its own share of the way to the command.
  void advance(double command, const PerLag& shares) {
    for (size_t i = 0; i < kLagCount; ++i) outputs[i] += (command - outputs[i]) * shares[i];
  }

  // `rate` is the share of the offsets that the reading replaces.
  void learn(double measured, double rate, double scale) {
    PerLag errors;
    for (size_t i = 0; i < kLagCount; ++i) errors[i] = measured - outputs[i] - offsets[i];
    const double spread = errors.front() - errors.back();
    const double weight = min(spread * spread * rate * (kOffsetTime / kEvidence), 1.0);
    for (size_t i = 0; i < kLagCount; ++i) {
      offsets[i] += errors[i] * rate;
      costs_[i] += (errors[i] * errors[i] - costs_[i]) * weight;
    }
    weight_ += (1 - weight_) * weight;
    fit(kResolution * scale);
  }

  // The value nearest to `q` in the range of `other` and of the outputs up to `last`.
  double nearest(double q, size_t last, double other) const {
    const auto [low, high] = std::minmax_element(outputs.begin(), outputs.begin() + last + 1);
    return clamp(q, min(*low, other), max(*high, other));
  }

 private:
  // So many rad² s of difference between the lags replace what was learnt before.
  static constexpr double kEvidence = 0.02;
  static constexpr double kResolution = 2e-4;  // radians

  void fit(double resolution) {
    best = size_t(std::min_element(costs_.begin(), costs_.end()) - costs_.begin());
    const double highest = 2 * costs_[best] + weight_ * (resolution * resolution);
    least = 0;
    while (least < best && costs_[least] > highest) ++least;
    most = kLagCount - 1;
    while (most > best && costs_[most] > highest) --most;
  }

  PerLag costs_{};
  double weight_ = 0;
};

}  // namespace vrc::control
