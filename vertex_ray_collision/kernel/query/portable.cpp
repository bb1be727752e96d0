// The queries for any processor (four-wide vectors: SSE2 or NEON).
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "queries.hpp"

#define VRC_ISA portable
#include "table.hpp"

namespace vrc {

const Queries kPortableQueries = portable::table("portable");

}  // namespace vrc
