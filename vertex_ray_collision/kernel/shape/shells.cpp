// Faces that meet in twos form a patch, which is given one winding. A patch without a rim is a
// shell; patches with rims that meet form one together.
#include "shells.hpp"

#include "disjoint_sets.hpp"
#include "holes.hpp"
#include "seams.hpp"

namespace vrc {
namespace {

constexpr double kClearWinding = 0.75;  // share of a shell's area that must be wound one way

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
    return std::move(shells_);
  }

 private:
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
    std::vector<double> vote(count);
    for (uint32_t f = 0; f < count; ++f)
      vote[patches_.root(f)] +=
          norm(vector_area(vertices_, faces_[f])) * (patches_.flipped(f) ? -1 : 1);
    constexpr uint32_t kUnseen = ~0u, kWall = ~1u;
    std::vector<uint32_t> shell_of(count, kUnseen);
    for (uint32_t f : walls_) shell_of[groups_.root(patches_.root(f))] = kWall;
    shells_.roles.assign(count, {0, false, false, true});
    for (uint32_t f = 0; f < count; ++f) {
      const uint32_t patch = patches_.root(f);
      uint32_t& shell = shell_of[groups_.root(patch)];
      if (seams_.copies[f] == 0 || shell == kWall) continue;
      if (shell == kUnseen) shell = uint32_t(members_.size()), members_.emplace_back();
      members_[shell].push_back(f);
      shells_.roles[f] = {shell, true, patches_.flipped(f) != (vote[patch] < 0), true};
    }
    shells_.list.resize(members_.size());
    rims_.resize(members_.size());
  }

  void trace_rims() {
    std::vector<std::pair<uint32_t, int>> meeting;
    seams_.for_each_edge([&](const EdgeUse* begin, const EdgeUse* end) {
      meeting.clear();
      for (const EdgeUse* use = begin; use != end; ++use) {
        const FaceRole role = shells_.roles[use->face];
        if (role.counted) meeting.emplace_back(+role.shell, use->forward != role.flipped ? 1 : -1);
      }
      std::sort(meeting.begin(), meeting.end());
      for (size_t i = 0; i < meeting.size();) {
        const uint32_t shell = meeting[i].first;
        int net = 0;
        for (; i < meeting.size() && meeting[i].first == shell; ++i) net += meeting[i].second;
        if (std::abs(net) > 1) shells_.list[shell].oriented = false;
        if (net % 2)
          rims_[shell].push_back({net > 0 ? begin->low : begin->high,
                                  net > 0 ? begin->high : begin->low, end - begin == 1});
      }
    });
  }

  void judge(uint32_t index, Solidity solidity) {
    Shell& shell = shells_.list[index];
    std::vector<uint32_t>& members = members_[index];
    std::vector<Hole> holes;
    bool solid = true;
    if (!rims_[index].empty()) {
      holes = find_holes(vertices_, rims_[index], shell.oriented);
      std::vector<Vec3> areas;
      for (uint32_t f : members) areas.push_back(vector_area(vertices_, faces_[f]));
      solid = solidity == Solidity::kSolid || !stands_open(areas, holes);
    }
    const size_t face_count = faces_.size(), member_count = members.size();
    if (solid) {
      for (const Hole& hole : holes)
        for (const Face& face : hole.lid) {
          members.push_back(uint32_t(faces_.size()));
          faces_.push_back(face);
          shells_.roles.push_back({index, true, false, hole.free});
        }
      shell.weight = measure(shell, members);
    }
    if (shell.weight) return;
    faces_.resize(face_count), shells_.roles.resize(face_count), members.resize(member_count);
    for (uint32_t f : members) shells_.roles[f].counted = false;
  }

  // Fills in the bounds and the volume; false if the shell is flat.
  bool measure(Shell& shell, const std::vector<uint32_t>& members) const {
    const Vec3 apex = vertices_[faces_[members[0]][0]];
    double volume = 0, bulk = 0, area = 0, area_as_wound = 0;
    for (uint32_t f : members) {
      const Vec3 normal = vector_area(vertices_, faces_[f]);
      const double cone = dot(normal, vertices_[faces_[f][0]] - apex) / 3, size = norm(normal);
      const bool flipped = shells_.roles[f].flipped;
      volume += flipped ? -cone : cone, bulk += std::abs(cone);
      area += size, area_as_wound += flipped ? 0 : size;
      for (uint32_t v : faces_[f]) shell.bounds.add(vertices_[v]);
    }
    if (shell.oriented && area_as_wound >= kClearWinding * area) shell.volume = volume;
    return bulk > kRaySlack * area;
  }

  const std::vector<Vec3>& vertices_;
  std::vector<Face>& faces_;
  const Seams seams_;
  DisjointSets patches_, groups_;  // of faces; of patches, by their root faces
  bool all_oriented_ = true;
  std::vector<uint32_t> walls_;
  std::vector<std::vector<uint32_t>> members_;
  std::vector<std::vector<RimEdge>> rims_;
  Shells shells_;
};

}  // namespace

Shells find_shells(const std::vector<Vec3>& vertices, std::vector<Face>& faces, Solidity solidity,
                   double size) {
  if (solidity == Solidity::kSurface)
    return {{}, std::vector<FaceRole>(faces.size(), {0, false, false, true})};
  return ShellFinder(vertices, faces, size).find(solidity);
}

}  // namespace vrc
