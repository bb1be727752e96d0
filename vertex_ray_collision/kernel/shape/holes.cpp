#include "holes.hpp"

#include <queue>
#include <unordered_map>

namespace vrc {
namespace {

constexpr size_t kTurnsCompared = 16;

// Cuts off the corner with the shortest diagonal, again and again, so that the lid of a long
// crack stays in the crack.
Hole close_loop(const std::vector<Vec3>& vertices, const RimEdge* loop, size_t count) {
  Hole hole;
  hole.rim.assign(loop, loop + count);
  std::vector<size_t> before(count), after(count), version(count);
  std::priority_queue<std::tuple<double, size_t, size_t>> corners;
  const auto offer = [&](size_t i) {
    const Vec3 diagonal = vertices[loop[before[i]].from] - vertices[loop[after[i]].from];
    corners.emplace(-norm(diagonal), i, ++version[i]);
  };
  for (size_t i = 0; i < count; ++i) {
    before[i] = (i + count - 1) % count;
    after[i] = (i + 1) % count;
    hole.free |= loop[i].free;
    hole.walled |= !loop[i].free;
    offer(i);
  }
  while (hole.lid.size() + 2 < count) {
    const size_t i = std::get<1>(corners.top()), seen = std::get<2>(corners.top());
    corners.pop();
    if (seen != version[i]) continue;
    hole.lid.push_back({loop[after[i]].from, loop[i].from, loop[before[i]].from});
    hole.area = hole.area + vector_area(vertices, hole.lid.back());
    after[before[i]] = after[i];
    before[after[i]] = before[i];
    offer(before[i]);
    offer(after[i]);
  }
  return hole;
}

}  // namespace

std::vector<Hole> find_holes(const std::vector<Vec3>& vertices, const std::vector<RimEdge>& rim,
                             bool directed) {
  std::unordered_map<uint32_t, std::vector<size_t>> leaving;
  for (size_t e = 0; e < rim.size(); ++e) {
    leaving[rim[e].from].push_back(e);
    if (!directed) leaving[rim[e].to].push_back(e);
  }
  std::vector<bool> walked(rim.size());
  // Where rims meet, the sharpest turn stays with the same hole.
  const auto step_from = [&](uint32_t v, const Vec3& heading) {
    std::vector<size_t>& edges = leaving[v];
    while (!edges.empty() && walked[edges.back()]) edges.pop_back();
    RimEdge next{v, v, {}, false};
    size_t chosen = 0;
    double sharpest = kInfinity;
    for (size_t i = edges.size() - std::min(edges.size(), kTurnsCompared); i < edges.size(); ++i) {
      const RimEdge& edge = rim[edges[i]];
      const uint32_t to = edge.from ^ edge.to ^ v;
      const Vec3 way = vertices[to] - vertices[v];
      const double turn = dot(heading, way) / (norm(way) + 1e-30);
      if (walked[edges[i]] || turn >= sharpest) continue;
      sharpest = turn;
      chosen = edges[i];
      next = {v, to, edge.normal, edge.free};
    }
    if (next.to != v) walked[chosen] = true;
    return next;
  };

  std::vector<Hole> holes;
  std::vector<RimEdge> path;
  std::unordered_map<uint32_t, size_t> on_path;
  for (const RimEdge& start : rim) {
    for (RimEdge edge = step_from(start.from, {}); edge.to != edge.from;
         edge = step_from(edge.to, vertices[edge.to] - vertices[edge.from])) {
      on_path[edge.from] = path.size();
      path.push_back(edge);
      const auto closed = on_path.find(edge.to);
      if (closed == on_path.end()) continue;
      const size_t first = closed->second;
      holes.push_back(close_loop(vertices, &path[first], path.size() - first));
      for (; path.size() > first; path.pop_back()) on_path.erase(path.back().from);
    }
  }
  return holes;
}

}  // namespace vrc
