// Finds the shells that bound a hollow in a solid.
#include <unordered_map>

#include "../query/queries.hpp"
#include "shape.hpp"

namespace vrc {
namespace {

// Past this much work (one unit a box comparison) the remaining shells stay solid: the safe side.
constexpr int64_t kMostWork = 200'000'000, kWorkOfEnclosureTest = 500;

// Each shell as a shape of its own, built when first asked for.
class ShellShapes {
 public:
  explicit ShellShapes(const Shape& whole)
      : whole_(whole), faces_(whole.shells.list.size()), shapes_(faces_.size()) {
    for (size_t f = 0; f < whole.faces.size(); ++f)
      if (const FaceRole role = whole.shells.roles[f]; role.counted)
        faces_[role.shell].push_back(whole.faces[f]);
  }

  const Shape& operator[](size_t shell) {
    if (!shapes_[shell]) {
      std::vector<Vec3> vertices;
      std::unordered_map<uint32_t, uint32_t> renumbered;
      for (Face& face : faces_[shell])
        for (uint32_t& v : face) {
          const auto [entry, is_new] = renumbered.emplace(v, uint32_t(vertices.size()));
          if (is_new) vertices.push_back(whole_.vertices[v]);
          v = entry->second;
        }
      shapes_[shell] =
          std::make_unique<Shape>(std::move(vertices), std::move(faces_[shell]), Solidity::kSolid);
    }
    return *shapes_[shell];
  }

 private:
  const Shape& whole_;
  std::vector<std::vector<Face>> faces_;
  std::vector<std::unique_ptr<Shape>> shapes_;
};

}  // namespace

void find_cavities(Shape& shape) {
  std::vector<Shell>& shells = shape.shells.list;
  std::vector<size_t> order;
  bool outward = false, inward = false;
  for (size_t s = 0; s < shells.size(); ++s) {
    if (shells[s].weight) order.push_back(s);
    outward |= shells[s].volume > 0;
    inward |= shells[s].volume < 0;
  }
  if (!outward || !inward) return;
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return sum(shells[a].bounds.half()) > sum(shells[b].bounds.half());
  });

  ShellShapes shapes(shape);
  int64_t work = 0;
  for (size_t i = 1; i < order.size() && work < kMostWork; ++i) {
    Shell& inner = shells[order[i]];
    for (size_t j = i; j-- > 0; ++work) {  // the smallest enclosing shell decides
      const Shell& outer = shells[order[j]];
      if (!outer.bounds.holds(inner.bounds)) continue;
      work += kWorkOfEnclosureTest;
      if (!queries().encloses(shapes[order[j]], shapes[order[i]])) continue;
      if (outer.weight > 0 && outer.volume * inner.volume < 0) inner.weight = -1;
      break;
    }
  }
}

}  // namespace vrc
