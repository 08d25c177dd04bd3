#pragma once

// Compiles a function for AVX2 as well, and picks the version when the library loads. The picker runs too
// early for the sanitizers, and Clang cannot clone templates.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define SHOAL_VECTORISED __attribute__((flatten, target_clones("avx2", "default")))
#else
#define SHOAL_VECTORISED
#endif
