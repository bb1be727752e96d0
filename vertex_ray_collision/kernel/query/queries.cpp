// The choice among the instruction sets.
#include "queries.hpp"

#include <atomic>

namespace vrc {

std::vector<const Queries*> available_queries() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return {&kAvx2Queries, &kPortableQueries};
#endif
  return {&kPortableQueries};
}

static std::atomic<const Queries*>& chosen() {
  static std::atomic<const Queries*> set{available_queries().front()};
  return set;
}

const Queries& queries() { return *chosen(); }
void use_queries(const Queries& set) { chosen() = &set; }

}  // namespace vrc
