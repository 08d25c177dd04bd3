// What the factorisations share. Each takes a stack of matrices, which are the last two axes of an array.
#pragma once

#include "array/lower/expression.hpp"

namespace shoal {

// The array in a dtype that LAPACK has. These throw unless it is a stack of matrices, or of square ones.
Array as_matrices(const char* function, const Array& a);
Array as_square_matrices(const char* function, const Array& a);

inline std::int64_t rows_of(const Array& a) { return a.shape()[-2]; }
inline std::int64_t columns_of(const Array& a) { return a.shape()[-1]; }
// The cuts of the axes before the last two.
Grid stack_grid(const Array& a);
Grid joined(Grid stack, const Grid& last);
// The shape of the stack, and then these lengths.
Dims stacked_shape(const Array& a, const Dims& last);
// The matrices in one task's chunk, whose last two axes are a matrix.
std::int64_t matrices_in(const Box& box);
// For a task of so many multiply-adds.
std::int64_t cost_of_operations(double operations);

// The conjugate transpose.
Array adjoint(const Array& a);
// An identity matrix of this size for each matrix of the stack, in its dtype.
Array identities_like(const Array& a, std::int64_t size);

}  // namespace shoal
