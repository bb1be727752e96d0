// The user's rules for pairs. Python matches each body's name against them once; what holds for a
// pair then follows from the two bodies' matches, so there is no table over the obstacles.
#pragma once

#include "body.hpp"

namespace vrc {

// What holds for a pair. Python numbers these, and further reasons for skipping a robot's own pair.
enum class Ruling : uint8_t { kChecked = 1, kIgnored = 6 };

enum class Effect { kIgnore, kInclude, kPad };

struct Rule {
  Effect effect;
  double padding;  // of a pad rule
};

struct Rules {
  explicit Rules(std::vector<Rule> all = {}) : list(std::move(all)) {
    for (uint32_t i = 0; i < list.size(); ++i) {
      if (list[i].effect == Effect::kInclude) includes.push_back(i);
      any_pads |= list[i].effect == Effect::kPad;
    }
  }

  // The last rule that ignores or includes the pair, if any.
  const Rule* deciding(const Body& a, const Body& b) const { return last_between(a, b, false); }
  // The last rule that pads the pair, if any.
  const Rule* padding(const Body& a, const Body& b) const { return last_between(a, b, true); }

  Ruling ruling(const Body& a, const Body& b, Ruling by_default) const {
    const Rule* rule = deciding(a, b);
    if (!rule) return by_default;
    return rule->effect == Effect::kInclude ? Ruling::kChecked : Ruling::kIgnored;
  }

  // The largest padding that a rule may give to a pair of this body.
  double most_padding(const Body& body) const {
    double most = 0;
    for (const RuleMatch& match : body.matches) most = std::max(most, list[match.rule].padding);
    return most;
  }

  // The sides of the rule that the body matches.
  static unsigned sides(const Body& body, uint32_t rule) {
    const auto earlier = [](const RuleMatch& match, uint32_t index) { return match.rule < index; };
    const auto match = std::lower_bound(body.matches.begin(), body.matches.end(), rule, earlier);
    return match != body.matches.end() && match->rule == rule ? match->sides : 0;
  }

  std::vector<Rule> list;
  std::vector<uint32_t> includes;  // indices into the list
  bool any_pads = false;

 private:
  const Rule* last_between(const Body& a, const Body& b, bool pads) const {
    if (a.matches.size() > b.matches.size()) return last_between(b, a, pads);
    for (auto match = a.matches.rbegin(); match != a.matches.rend(); ++match) {
      const Rule& rule = list[match->rule];
      if ((rule.effect == Effect::kPad) != pads) continue;
      const unsigned other = sides(b, match->rule);
      if ((match->sides & RuleMatch::kFirst) && (other & RuleMatch::kSecond)) return &rule;
      if ((match->sides & RuleMatch::kSecond) && (other & RuleMatch::kFirst)) return &rule;
    }
    return nullptr;
  }
};

}  // namespace vrc
