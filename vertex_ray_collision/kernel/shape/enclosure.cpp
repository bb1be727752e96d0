// Prepares the vote of query/enclosure.hpp, for meshes whose open shells may enclose material.
#include "../query/queries.hpp"
#include "shape.hpp"

namespace vrc {
namespace {

constexpr double kCoverShareOfMouth = 0.2;  // how far from a mouth, by its width, a cover may be
constexpr double kSlenderCells = 8;
constexpr int kWindingRays = 48;
// A winding is clear if this share of those rays meets the same side.
constexpr double kClearShareOfRays = 0.85;
constexpr size_t kLeastSamples = 32, kFacesPerSample = 64;

Vec3 centroid_of(const Shape& shape, uint32_t face) {
  const auto [a, b, c] = shape.triangle(face);
  return (a + b + c) * (1.0 / 3);
}

// Whether the inner side of a shell runs around a point before or behind its mouth. It does in a
// tube, but not at the missing bore of a thin plate, whose inside is reached only through a slit.
bool has_wall_around(const Shape& shape, const Mouth& mouth, const Vec3& point) {
  constexpr int kRays = 8, kLeastHits = 6;
  const double volume = shape.shells.list[mouth.shell].volume;
  int hits = 0;
  for (int i = 0; i < kRays; ++i) {
    const Vec3 sideways = unit(cross(mouth.normal, spread_direction(i)));
    const auto wall = queries().first_wall(shape, point, sideways);
    if (!wall) continue;
    const FaceRole role = shape.shells.roles[wall->face];
    const bool from_outside = (wall->leaving != role.flipped ? volume : -volume) < 0;
    hits += role.shell == mouth.shell && !from_outside;
  }
  return hits >= kLeastHits;
}

bool ends_a_slender_tube(const Shape& shape, const Mouth& mouth) {
  const double width = mouth.outline.width;
  if (!mouth.outline.roundish() || width >= kSlenderCells * shape.enclosure->fill.cell_size())
    return false;
  const Vec3 step = mouth.normal * (kCoverShareOfMouth * width);
  return has_wall_around(shape, mouth, mouth.center + step) ||
         has_wall_around(shape, mouth, mouth.center - step);
}

// A mouth is open unless there is material just before or behind it.
void find_open_mouths(Shape& shape) {
  std::vector<const Mouth*> open;
  for (const Mouth& mouth : shape.shells.mouths) {
    const Vec3 step = mouth.normal * (kCoverShareOfMouth * mouth.outline.width);
    const bool covered = queries().contains(shape, mouth.center + step) ||
                         queries().contains(shape, mouth.center - step);
    if (!covered) open.push_back(&mouth);
  }
  for (const Mouth* mouth : open) {
    const bool slender = ends_a_slender_tube(shape, *mouth);
    shape.shells.list[mouth->shell].kind = slender ? ShellKind::kSlender : ShellKind::kOpen;
  }
}

// Whether the file winds the faces that show from outside toward the viewer, away, or both.
Winding find_winding(const Shape& shape) {
  int fronts = 0, backs = 0;
  for (int i = 0; i < kWindingRays; ++i) {
    const auto face = uint32_t(uint64_t{shape.mesh_face_count} * uint64_t(i) / kWindingRays);
    const Vec3 way = spread_direction(i);
    const Vec3 start = centroid_of(shape, face) - way * (2 * shape.radius);
    const auto crossing = queries().first_wall(shape, start, way);
    if (!crossing) continue;
    backs += crossing->leaving;
    fronts += !crossing->leaving;
  }
  if (fronts > kClearShareOfRays * (fronts + backs)) return Winding::kOutward;
  return backs > kClearShareOfRays * (fronts + backs) ? Winding::kInward : Winding::kMixed;
}

// Whether there is material halfway from one of these faces to the next. Some are skipped if there
// are many.
bool finds_material(const Shape& shape, const std::vector<uint32_t>& faces) {
  const size_t samples = kLeastSamples + shape.mesh_face_count / kFacesPerSample;
  for (size_t i = 0; i < faces.size(); i += 1 + faces.size() / samples) {
    const Vec3 normal = vector_area(shape.vertices, shape.faces[faces[i]]);
    if (norm(normal) < kTouch * kTouch) continue;
    for (const Vec3& way : {unit(normal), unit(normal) * -1}) {
      const Vec3 start = centroid_of(shape, faces[i]) + way * (kCrackWidth * 2 * shape.radius);
      const auto next = queries().first_wall(shape, start, way);
      if (next && queries().contains(shape, start + way * (next->distance / 2))) return true;
    }
  }
  return false;
}

// Looks for material that is too thin or too small for the flood fill.
bool has_fine_material(const Shape& shape) {
  std::vector<uint32_t> loose, one_per_shell;
  std::vector<bool> seen(shape.shells.list.size());
  for (uint32_t f = 0; f < shape.mesh_face_count; ++f) {
    const FaceRole role = shape.shells.roles[f];
    if (!role.loose) continue;
    loose.push_back(f);
    if (!seen[role.shell] && shape.shells.list[role.shell].kind == ShellKind::kUndecided)
      one_per_shell.push_back(f);
    seen[role.shell] = true;
  }
  return finds_material(shape, one_per_shell) || finds_material(shape, loose);
}

}  // namespace

void find_enclosure(Shape& shape) {
  if (shape.shells.complete) return;
  shape.enclosure = {FloodFill(shape.vertices, shape.faces, shape.half), Winding::kMixed};
  find_open_mouths(shape);  // with no winding yet, so that a cavity counts as closed
  shape.enclosure->winding = find_winding(shape);
  shape.solid = shape.solid || shape.enclosure->fill.encloses_any() || has_fine_material(shape);
  // Only now, so that a narrow corner does not make a solid of a surface, such as a funnel.
  shape.enclosure->fill.close_narrow_gaps();
  if (!shape.solid) shape.enclosure.reset();
}

}  // namespace vrc
