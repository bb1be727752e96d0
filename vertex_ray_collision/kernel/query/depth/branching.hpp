// The least shift that parts two bodies, by branch and bound. Two faces that cross forbid a convex
// piece of shifts, which a shift must leave by one of the piece's facets. Trying the shortest shift
// first finds the least of all, and for most shallow contacts it does so within a few pieces.
#pragma once

#include "placed_pair.hpp"

namespace vrc::VRC_ISA {

class Branching {
 public:
  explicit Branching(const PlacedPair& pair) : pair_(pair) {
    bases_.reserve(kMostPieces);
    sides_.reserve(128);
    open_.reserve(128);
  }

  // The least shift, or a lower bound on it that is longer than `hopeless`. Nothing if the search
  // gives up, which it does early if a few pieces do not bring it to the length `milestone`. Balls
  // have no facets, so among them the shift is only a good start.
  std::optional<Basis> run(double hopeless, double milestone) {
    for (std::optional<Basis> basis = Basis{}; basis; basis = take_shortest()) {
      bases_.push_back(*basis);
      if (norm(basis->shift) > hopeless) return basis;
      const auto faces = pair_.crossing(basis->shift);
      if (!faces) return pair_.is_buried(basis->shift) ? std::nullopt : basis;
      if (bases_.size() == kMostPieces) break;
      if (bases_.size() == kFewPieces && norm(basis->shift) < milestone) break;
      pair_.piece(*faces).for_each_way_out(basis->shift, [&](const HalfSpace& side) {
        const double violation = side.violation(basis->shift);
        const double bound = std::sqrt(dot(basis->shift, basis->shift) + violation * violation);
        const auto parent = uint16_t(bases_.size() - 1);
        push({max(bound, side.offset), parent, uint16_t(sides_.size()), false});
        sides_.push_back(side);
      });
    }
    return {};
  }

  // The shifts that were tried, shortest first.
  const std::vector<Basis>& tried() const { return bases_; }

 private:
  static constexpr size_t kFewPieces = 6, kMostPieces = 32;

  // A basis that was tried, with one more half-space. Most are never solved.
  struct Branch {
    double length;  // of its shift; until it is solved, a lower bound
    uint16_t basis, side;
    bool solved;

    bool operator<(const Branch& other) const { return length > other.length; }
  };

  void push(const Branch& branch) {
    open_.push_back(branch);
    std::push_heap(open_.begin(), open_.end());
  }

  std::optional<Basis> take_shortest() {
    while (!open_.empty()) {
      std::pop_heap(open_.begin(), open_.end());
      const Branch branch = open_.back();
      open_.pop_back();
      const auto basis = bases_[branch.basis].with(sides_[branch.side]);
      if (!basis || was_tried(basis->shift)) continue;
      const double length = norm(basis->shift);
      if (branch.solved || open_.empty() || length <= open_.front().length) return basis;
      push({length, branch.basis, branch.side, true});
    }
    return {};
  }

  bool was_tried(const Vec3& shift) const {
    for (const Basis& basis : bases_)
      if (largest(abs(shift - basis.shift)) < kViolationSlack) return true;
    return false;
  }

  const PlacedPair& pair_;
  std::vector<Basis> bases_;
  std::vector<HalfSpace> sides_;
  std::vector<Branch> open_;
};

}  // namespace vrc::VRC_ISA
