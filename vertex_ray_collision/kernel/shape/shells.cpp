// Faces that meet in twos form a patch, which is given one winding. A patch without a rim is a
// shell; patches with rims that meet form one together.
#include "shells.hpp"

#include <functional>

#include "../large_vector.hpp"
#include "disjoint_sets.hpp"
#include "seams.hpp"

namespace vrc {
namespace {

// A shell's winding is clear if this share of its area is wound one way.
constexpr double kClearShareOfArea = 0.75;

// A shell before it is judged.
struct Draft {
  std::vector<uint32_t> faces;
  std::vector<RimEdge> rim;
  bool oriented = true;
  bool inner_wall = false;
};

class ShellFinder {
 public:
  ShellFinder(const std::vector<Vec3>& vertices, std::vector<Face>& faces, double size)
      : vertices_(vertices),
        faces_(faces),
        seams_(find_seams(vertices, faces, size)),
        patches_(faces.size()),
        groups_(faces.size()) {}

  Shells find(Solidity solidity) {
    shells_.watertight = seams_.watertight;
    join_patches();
    if (!seams_.watertight) group_open_patches();
    assign_faces();
    if (!seams_.watertight || !all_oriented_) trace_rims();
    for (uint32_t s = 0; s < shells_.list.size(); ++s) judge(s, solidity);
    const bool one_closed = shells_.list.size() == 1 && shells_.list[0].kind == ShellKind::kClosed;
    const auto is_loose = [](FaceRole role) { return role.loose; };
    shells_.complete =
        one_closed || std::none_of(shells_.roles.begin(), shells_.roles.end(), is_loose);
    return std::move(shells_);
  }

 private:
  Vec3 area_of(uint32_t face) const { return vector_area(vertices_, faces_[face]); }
  bool single(const EdgeUse& use) const { return seams_.copies[use.face] % 2 == 1; }

  // A doubled face that meets exactly two single ones is a wall between two solids' insides.
  void join_patches() {
    seams_.for_each_edge([&](const EdgeUse* begin, const EdgeUse* end) {
      const EdgeUse* pair[2] = {begin, begin + 1};
      if (end - begin != 2) {
        if (std::count_if(begin, end, [&](const EdgeUse& use) { return single(use); }) != 2) return;
        int found = 0;
        for (const EdgeUse* use = begin; use != end; ++use) {
          if (single(*use))
            pair[found++] = use;
          else
            walls_.push_back(use->face);
        }
      }
      const uint32_t a = pair[0]->face, b = pair[1]->face;
      const bool opposite = pair[0]->forward == pair[1]->forward;
      patches_.join(a, b, opposite);
      all_oriented_ &= (patches_.flipped(a) != patches_.flipped(b)) == opposite;
    });
  }

  void group_open_patches() {
    std::vector<std::pair<bool, uint32_t>> meeting;
    seams_.for_each_edge([&](const EdgeUse* begin, const EdgeUse* end) {
      if (end - begin <= 2) return;
      meeting.clear();
      for (const EdgeUse* use = begin; use != end; ++use)
        meeting.emplace_back(single(*use), patches_.root(use->face));
      std::sort(meeting.begin(), meeting.end());
      const std::pair<bool, uint32_t>* last = nullptr;
      for (size_t i = 0; i < meeting.size(); ++i) {
        if (i + 1 < meeting.size() && meeting[i] == meeting[i + 1]) {
          ++i;  // the patch passes through this edge
          continue;
        }
        if (last && last->first == meeting[i].first) groups_.join(last->second, meeting[i].second);
        last = &meeting[i];
      }
    });
  }

  // Each patch takes the winding that most of its area has in the file.
  void assign_faces() {
    const auto count = uint32_t(faces_.size());
    auto vote = large_vector<double>(count);
    for (uint32_t f = 0; f < count; ++f)
      vote[patches_.root(f)] += norm(area_of(f)) * (patches_.flipped(f) ? -1 : 1);
    constexpr uint32_t kUnseen = ~0u;
    auto shell_of = large_vector(count, kUnseen);
    shells_.roles.resize(count);
    for (uint32_t f = 0; f < count; ++f) {
      FaceRole& role = shells_.roles[f];
      role.repeat = seams_.copies[f] == 0;
      if (role.repeat) continue;
      const uint32_t patch = patches_.root(f);
      uint32_t& shell = shell_of[groups_.root(patch)];
      if (shell == kUnseen) {
        shell = uint32_t(drafts_.size());
        drafts_.emplace_back();
      }
      drafts_[shell].faces.push_back(f);
      role.shell = shell;
      role.flipped = patches_.flipped(f) != (vote[patch] < 0);
    }
    shells_.list.resize(drafts_.size());
    for (uint32_t f : walls_) drafts_[shells_.roles[f].shell].inner_wall = true;
  }

  void trace_rims() {
    std::vector<std::pair<uint32_t, int>> meeting;
    seams_.for_each_edge([&](const EdgeUse* begin, const EdgeUse* end) {
      meeting.clear();
      for (const EdgeUse* use = begin; use != end; ++use) {
        const FaceRole role = shells_.roles[use->face];
        meeting.emplace_back(+role.shell, use->forward != role.flipped ? 1 : -1);
      }
      std::sort(meeting.begin(), meeting.end());
      for (size_t i = 0; i < meeting.size();) {
        const uint32_t shell = meeting[i].first;
        int net = 0;
        for (; i < meeting.size() && meeting[i].first == shell; ++i) net += meeting[i].second;
        if (std::abs(net) > 1) drafts_[shell].oriented = false;
        if (net % 2 == 0) continue;
        RimEdge edge{begin->low, begin->high, area_of(begin->face), end - begin == 1};
        if (net < 0) std::swap(edge.from, edge.to);
        drafts_[shell].rim.push_back(edge);
      }
    });
  }

  void judge(uint32_t index, Solidity solidity) {
    const Draft& draft = drafts_[index];
    for (uint32_t f : draft.faces) shells_.roles[f].loose = true;
    if (draft.inner_wall || draft.faces.size() == 1) return;
    const std::vector<Hole> holes = find_holes(vertices_, draft.rim, draft.oriented);
    Shell& shell = shells_.list[index];
    const double volume = measure(shell, draft, holes);
    if (volume == 0) return;
    if (!holes.empty() && solidity != Solidity::kSolid) {
      std::vector<Vec3> areas;
      for (uint32_t f : draft.faces) areas.push_back(area_of(f));
      if (stands_open(vertices_, areas, volume, holes)) return add_mouth(index, holes);
    }
    // Where an inner wall leaves a rim, there is no hole to close and no telling the two sides.
    const bool closed =
        draft.oriented && std::none_of(holes.begin(), holes.end(), std::mem_fn(&Hole::walled));
    if (closed) {
      shell.kind = ShellKind::kClosed;
      shell.weight = 1;
      for (uint32_t f : draft.faces) {
        shells_.roles[f].counted = true;
        shells_.roles[f].loose = !holes.empty();
      }
    }
    for (const Hole& hole : holes) {
      if (!hole.free) continue;
      faces_.insert(faces_.end(), hole.lid.begin(), hole.lid.end());
      shells_.roles.resize(faces_.size(), {index, closed, false, false, true});
    }
  }

  void add_mouth(uint32_t shell, const std::vector<Hole>& holes) {
    const Hole* largest = nullptr;
    for (const Hole& hole : holes)
      if (hole.free && norm(hole.area) > (largest ? norm(largest->area) : 0)) largest = &hole;
    if (!largest) return;
    Vec3 center;
    for (uint32_t v : largest->lid.back()) center = center + vertices_[v] * (1.0 / 3);
    shells_.mouths.push_back({shell, center, unit(largest->area), outline_of(vertices_, *largest)});
  }

  // Fills in the bounds and the signed volume. Returns what the shell holds with all its lids, or
  // an upper bound if it has no one winding; 0 if it is flat.
  double measure(Shell& shell, const Draft& draft, const std::vector<Hole>& holes) const {
    const Vec3 apex = vertices_[faces_[draft.faces[0]][0]];
    double volume = 0, bulk = 0, area = 0, area_as_wound = 0;
    const auto add = [&](const Face& face, bool flipped) {
      const Vec3 normal = vector_area(vertices_, face);
      const double cone = dot(normal, vertices_[face[0]] - apex) / 3;
      volume += flipped ? -cone : cone;
      bulk += std::abs(cone);
      area += norm(normal);
      if (!flipped) area_as_wound += norm(normal);
      for (uint32_t v : face) shell.bounds.add(vertices_[v]);
    };
    for (uint32_t f : draft.faces) add(faces_[f], shells_.roles[f].flipped);
    for (const Hole& hole : holes)
      for (const Face& face : hole.lid) add(face, false);
    if (bulk <= kRaySlack * area) return 0;
    if (!draft.oriented || volume == 0) return bulk;
    if (area_as_wound >= kClearShareOfArea * area) shell.volume = volume;
    return std::abs(volume);
  }

  const std::vector<Vec3>& vertices_;
  std::vector<Face>& faces_;
  const Seams seams_;
  DisjointSets patches_, groups_;  // of faces; of patches, by their root faces
  bool all_oriented_ = true;
  std::vector<uint32_t> walls_;
  std::vector<Draft> drafts_;
  Shells shells_;
};

}  // namespace

Shells find_shells(const std::vector<Vec3>& vertices, std::vector<Face>& faces, Solidity solidity,
                   double size) {
  if (solidity == Solidity::kSurface) return {{}, std::vector<FaceRole>(faces.size()), {}};
  return ShellFinder(vertices, faces, size).find(solidity);
}

}  // namespace vrc
