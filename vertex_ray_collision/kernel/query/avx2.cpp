// The queries for x86-64 with AVX2 and FMA. Everything shared with other files is included before
// the target changes, so no AVX2 instruction can reach code that every processor runs.
#ifdef __x86_64__

#include <immintrin.h>

#include <cstring>

#include "queries.hpp"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

#define VRC_ISA avx2
#define VRC_AVX2
#include "table.hpp"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

namespace vrc {
constexpr Queries kAvx2Queries = avx2::table("avx2");
}

#endif
