// The queries for any processor (four-wide vectors: SSE2 or NEON), and the choice among the sets.
#include <atomic>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "queries.hpp"

#define VRC_ISA portable
#include "table.hpp"

namespace vrc {

const Queries kPortableQueries = portable::table("portable");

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
