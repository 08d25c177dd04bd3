// Forward substitution on a GPU for a small triangle and very many right sides, at which cuBLAS is slow.
#pragma once

#include "routines/linalg/matrices.hpp"

namespace shoal {

inline constexpr int max_small_triangle = 64;

// For one real lower triangle t, this solves t x = b, or x t' = b if the sides are the rows of b.
void substitute_many(Device& device, Matrices triangle, Matrices b, bool sides_are_rows);

}  // namespace shoal
