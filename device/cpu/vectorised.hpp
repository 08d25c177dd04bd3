#pragma once

// Compiles a function for AVX2 as well, and picks the version when the library loads. The picker runs too
// early for the sanitizers, and Clang cannot clone templates.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define SHOAL_VECTORISED __attribute__((flatten, target_clones("avx2", "default")))
// For AVX2 with fused multiply-adds and for AVX-512, where arithmetic is the limit rather than memory.
#define SHOAL_VECTORISED_WIDE __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define SHOAL_VECTORISED
#define SHOAL_VECTORISED_WIDE
#endif
