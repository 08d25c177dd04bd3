// The steps of the factorisations that go through a square matrix panel by panel. A panel is some whole columns,
// column-major. A task takes that panel of each matrix of a stack.
//
// The arguments begin with the number of matrices, their rows, and the first column and the width of the task's panel.
#pragma once

#include "routines/base/routine_call.hpp"

namespace shoal {

// Finishes a panel of the lower factor. Extra output: an int32 for each matrix, which is not zero if it is indefinite.
void run_cholesky(Device& device, const RoutineCall& call);
// Subtracts what earlier panels of the factor, the further inputs, contribute to a later one.
void run_cholesky_update(Device& device, const RoutineCall& call);
// Finishes a panel of both factors, with partial pivoting. Extra output: the row orders (routines/linalg/moves.hpp).
void run_lu(Device& device, const RoutineCall& call);
// Solves for the unknowns of one panel of a triangle, and eliminates them from the other rows. Further arguments: the
// number of right sides, whether the triangle is the lower one, and whether its diagonal is ones.
// Inputs: the right sides, the panel, and perhaps the row orders to apply first.
void run_substitute(Device& device, const RoutineCall& call);

std::int64_t panel_scratch(const Routine& routine, std::span<const std::int64_t> arguments);
std::int64_t substitute_scratch(const Routine& routine, std::span<const std::int64_t> arguments);

}  // namespace shoal
