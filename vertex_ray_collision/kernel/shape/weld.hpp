// Makes the vertices of a mesh distinct, as a Shape needs them.
#pragma once

#include <vector>

#include "../math.hpp"

namespace vrc {

// Merges vertices at the same position and drops unused ones, keeping the order of the rest.
void weld(std::vector<Vec3>& vertices, std::vector<Face>& faces);

}  // namespace vrc
