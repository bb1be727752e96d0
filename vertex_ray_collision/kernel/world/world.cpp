#include "world.hpp"

namespace vrc {

std::vector<uint32_t> World::elements_of(uint32_t slot) const {
  std::vector<uint32_t> ids;
  if (body(slot).is_obstacle) {
    for (const Element& element : body(slot).elements) ids.push_back(obstacle_id(element));
    return ids;
  }
  for (uint32_t id = 0; id < model->active_count; ++id)
    if (model->active[id].body == slot) ids.push_back(id);
  return ids;
}

}  // namespace vrc
