#include "seams.hpp"

#include "../large_vector.hpp"
#include "disjoint_sets.hpp"

namespace vrc {
namespace {

constexpr size_t kMostNeighbours = 256;  // keeps the searches linear on hostile input

EdgeUse use_of(uint32_t from, uint32_t to, uint32_t face) {
  return {std::min(from, to), std::max(from, to), face, from < to};
}

// for_each_use(visit) calls visit with every use. It runs twice, which spares an unsorted copy.
template <class ForEachUse>
std::vector<EdgeUse> sorted_by_edge(size_t vertex_count, ForEachUse for_each_use) {
  auto end = large_vector<uint32_t>(vertex_count + 1);
  for_each_use([&](const EdgeUse& use) { ++end[use.low + 1]; });
  std::partial_sum(end.begin(), end.end(), end.begin());
  auto sorted = large_vector<EdgeUse>(end.back());
  for_each_use([&](const EdgeUse& use) { sorted[end[use.low]++] = use; });
  for (size_t v = 0; v < vertex_count; ++v)
    std::sort(sorted.begin() + (v ? end[v - 1] : 0), sorted.begin() + end[v],
              [](const EdgeUse& a, const EdgeUse& b) { return a.high < b.high; });
  return sorted;
}

void collect_uses(Seams& seams, const std::vector<Face>& faces, size_t vertex_count) {
  seams.uses = sorted_by_edge(vertex_count, [&](auto visit) {
    for (uint32_t f = 0; f < faces.size(); ++f) {
      const Face& v = faces[f];
      if (v[0] == v[1] || v[1] == v[2] || v[2] == v[0]) seams.copies[f] = 0;
      if (seams.copies[f])
        for (int i = 0; i < 3; ++i) visit(use_of(v[i], v[(i + 1) % 3], f));
    }
  });
}

// Renumbers the corners so that `loose` vertices within `width` of each other are one.
void close_cracks(const std::vector<Vec3>& vertices, const std::vector<bool>& loose, double width,
                  std::vector<Face>& faces) {
  constexpr Vec3 kSweep{0.4713, 0.5839, 0.6610};  // lines up with nothing that people model
  std::vector<std::pair<double, uint32_t>> order;
  for (uint32_t v = 0; v < vertices.size(); ++v)
    if (loose[v]) order.emplace_back(dot(vertices[v], kSweep), v);
  std::sort(order.begin(), order.end());
  DisjointSets same(vertices.size());
  for (size_t i = 0; i < order.size(); ++i)
    for (size_t j = i + 1; j < std::min(order.size(), i + kMostNeighbours); ++j) {
      if (order[j].first - order[i].first > width) break;
      if (norm(vertices[order[i].second] - vertices[order[j].second]) <= width)
        same.join(order[i].second, order[j].second);
    }
  for (Face& face : faces)
    for (uint32_t& v : face) v = same.root(v);
}

// Faces on the same three vertices count as the first of them.
void count_copies(const std::vector<Face>& faces, std::vector<uint32_t>& copies) {
  std::vector<std::pair<Face, uint32_t>> keyed(faces.size());
  for (uint32_t f = 0; f < faces.size(); ++f) {
    keyed[f] = {faces[f], f};
    std::sort(keyed[f].first.begin(), keyed[f].first.end());
  }
  std::sort(keyed.begin(), keyed.end());
  for (size_t first = 0, i = 1; i < keyed.size(); ++i) {
    if (keyed[i].first != keyed[first].first) {
      first = i;
      continue;
    }
    ++copies[keyed[first].second];
    copies[keyed[i].second] = 0;
  }
}

// Where two open edges leave a vertex along one line, cuts the longer at the end of the shorter.
void zip_junctions(Seams& seams, const std::vector<Vec3>& vertices, double width) {
  std::vector<std::vector<uint32_t>> open_at(vertices.size());
  std::vector<uint32_t> pending;
  std::vector<EdgeUse>& uses = seams.uses;
  seams.for_each_edge([&](const EdgeUse* begin, const EdgeUse* end) {
    if (end - begin != 1) return;
    for (uint32_t v : {begin->low, begin->high}) {
      if (open_at[v].empty()) open_at[v].reserve(2);
      open_at[v].push_back(uint32_t(begin - uses.data()));
      pending.push_back(v);
    }
  });
  const size_t before = uses.size(), most = before + 2 * pending.size();
  const auto far_end = [&](uint32_t use, uint32_t v) { return uses[use].low ^ uses[use].high ^ v; };
  const auto cut_one = [&](uint32_t v) {
    const std::vector<uint32_t>& open = open_at[v];
    if (open.size() * open.size() > kMostNeighbours) return false;
    for (uint32_t longer : open)
      for (uint32_t shorter : open) {
        const uint32_t far = far_end(longer, v), near = far_end(shorter, v);
        const Vec3 line = vertices[far] - vertices[v], part = vertices[near] - vertices[v];
        if (far == near || dot(line, part) <= 0 || dot(line, part) >= dot(line, line) ||
            norm(cross(line, part)) > width * norm(line))
          continue;
        const EdgeUse old = uses[longer];
        const bool leaves_v = old.forward == (old.low == v);
        const auto rest = uint32_t(uses.size());
        uses[longer] = leaves_v ? use_of(v, near, old.face) : use_of(near, v, old.face);
        uses.push_back(leaves_v ? use_of(near, far, old.face) : use_of(far, near, old.face));
        std::replace(open_at[far].begin(), open_at[far].end(), longer, rest);
        open_at[near].push_back(rest);
        for (uint32_t at : {v, near})
          for (uint32_t closed : {longer, shorter}) {
            std::vector<uint32_t>& list = open_at[at];
            list.erase(std::remove(list.begin(), list.end(), closed), list.end());
          }
        pending.push_back(near);
        return true;
      }
    return false;
  };
  while (!pending.empty() && uses.size() < most) {
    const uint32_t v = pending.back();
    pending.pop_back();
    if (cut_one(v)) pending.push_back(v);
  }
  if (uses.size() == before) return;
  uses = sorted_by_edge(vertices.size(),
                        [&](auto visit) { std::for_each(uses.begin(), uses.end(), visit); });
}

}  // namespace

Seams find_seams(const std::vector<Vec3>& vertices, const std::vector<Face>& faces, double size) {
  Seams seams;
  seams.copies.assign(faces.size(), 1);
  collect_uses(seams, faces, vertices.size());
  std::vector<bool> loose(vertices.size());
  bool crowded = false;
  seams.for_each_edge([&](const EdgeUse* begin, const EdgeUse* end) {
    if (end - begin == 2) return;
    seams.watertight = false;
    crowded |= end - begin > 2;
    if (end - begin == 1) loose[begin->low] = loose[begin->high] = true;
  });
  if (seams.watertight) return seams;

  std::vector<Face> fixed = faces;
  close_cracks(vertices, loose, kCrackWidth * size, fixed);
  if (crowded || fixed != faces) {
    seams.copies.assign(faces.size(), 1);
    count_copies(fixed, seams.copies);
    collect_uses(seams, fixed, vertices.size());
  }
  zip_junctions(seams, vertices, kCrackWidth * size);
  return seams;
}

}  // namespace vrc
