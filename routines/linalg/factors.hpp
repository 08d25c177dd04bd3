// The factorisations that take whole matrices, column-major, from a chunk that holds a stack of them.
//
// Arguments: the number of matrices, their rows, their columns, and the columns of the first factor of vectors. That is
// 0 if no vectors are wanted, and their outputs are then empty. The last extra output of all but `qr` has an int32 for
// each matrix, which is not zero if the iteration has failed to converge.
#pragma once

#include "routines/base/routine_call.hpp"

namespace shoal {

// Writes R, row-major, with as many rows as Q has columns or as the shorter side is long. Extra output: Q.
void run_qr(Device& device, const RoutineCall& call);
// Writes the singular values. No matrix is wider than it is high. Extra outputs: U and V', both square.
void run_svd(Device& device, const RoutineCall& call);
// These write the eigenvalues, as Solver does. Extra output: the vectors.
void run_eigh(Device& device, const RoutineCall& call);
void run_eig(Device& device, const RoutineCall& call);

std::int64_t factor_scratch(const Routine& routine, std::span<const std::int64_t> arguments);

}  // namespace shoal
