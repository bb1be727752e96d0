// The order in which a verdict tries its candidates. It bears on the time, never on the answer.
#pragma once

#include "simd.hpp"

namespace vrc::VRC_ISA {

// Deep overlaps of boxes are the likeliest to collide, but some pairs overlap all the time and stay
// clear. So a thread remembers each pair's usual gap when clear, and counts from there. Pairs that
// share a place in the table, also those of other worlds, only blur it.
class PairOrder {
 public:
  static PairOrder& of_thread() {
    static thread_local PairOrder order;
    return order;
  }

  // Whether collides(candidate) is true of any. The first few mostly decide, so none is sorted.
  template <class Collides>
  bool any_of(const std::vector<Candidate>& candidates, Collides collides) {
    for (size_t first = 0; first < candidates.size(); first += kGroup) {
      const Candidate* group = &candidates[first];
      const int count = int(std::min<size_t>(kGroup, candidates.size() - first));
      const int padded = (count + kWidth - 1) / kWidth * kWidth;
      int ranks[kGroup + kWidth];
      for (int i = 0; i < count; ++i) ranks[i] = excess(group[i]) * kGroup + i;
      std::fill_n(ranks + count, kWidth, kTried);
      for (int tried = 0; tried < count; ++tried) {
        int least = kTried;
        for (int i = 0; i < padded; ++i) least = std::min(least, ranks[i]);
        const int next = least & (kGroup - 1);
        ranks[next] = kTried;
        const bool found = collides(group[next]);
        float& usual = usual_gap(group[next]);
        usual += kLearningRate * ((found ? 0 : group[next].gap) - usual);
        if (found) return true;
      }
    }
    return false;
  }

 private:
  static constexpr int kGroup = 256, kTried = std::numeric_limits<int>::max(), kTableBits = 11;
  static constexpr float kLearningRate = 0.25f;

  float& usual_gap(const Candidate& c) {
    return usual_gaps_[(c.a * 0x9E3779B1u + c.b * 0x85EBCA6Bu) >> (32 - kTableBits)];
  }

  // Of the gap over the usual one, in tenths of a millimetre and within 100 m.
  int excess(const Candidate& c) {
    return int(std::min(1e6f, std::max(-1e6f, (c.gap - usual_gap(c)) * 1e4f)));
  }

  float usual_gaps_[1 << kTableBits] = {};
};

}  // namespace vrc::VRC_ISA
