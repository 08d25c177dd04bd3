// The steps between the libraries' calls, on either device.
#pragma once

#include "routines/linalg/matrices.hpp"

namespace shoal {

// A row order has the source of each row, then whether it takes an odd number of swaps, and then the info of its LU.
inline constexpr int row_order_extras = 2;

// For LU of the rows from `offset` on.
void order_from_pivots(Device& device, Matrices panels, std::int64_t offset, const int* pivots, const int* info,
                       int* orders);
// These take matrices without gaps.
void copy_in_order(Device& device, Matrices to, Matrices from, const int* orders);
// Above the diagonal that begins at the row `offset`.
void zero_above(Device& device, Matrices a, std::int64_t offset);
// Writes the transpose of the upper triangle, with zeros for the rest.
void transpose_upper(Device& device, Matrices to, Matrices from);
// As many columns as both have.
void copy_columns(Device& device, Matrices to, Matrices from);
void conjugate_transpose(Device& device, Matrices to, Matrices from);

// For cuBLAS's batches.
void list_addresses(Device& device, Matrices stack, void** addresses);
// Solver::form_q for many small matrices, which cuBLAS lacks.
void multiply_reflectors(Device& device, Matrices q, Matrices reflectors, Matrices scales);

}  // namespace shoal
