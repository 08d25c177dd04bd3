#pragma once

#include "array/lower/expression.hpp"

namespace shoal {

// The matrix product of inexact arrays of the same dtype, rank and batch shape, neither of them empty. Half floats give
// float32.
Expr blas_product(const Expr& a, const Expr& b);

}  // namespace shoal
