// The routines that sort and search, each on every chunk alone. Keys have a dtype that is sorted as it is.
#pragma once

#include "array/lower/expression.hpp"

namespace shoal {

// Along the last axis.
Expr sorted_in_chunks(const Expr& keys);
Expr argsorted_in_chunks(const Expr& keys);

// `indexes` count from the start of their chunk, and the two grids differ only in lengths along the axis.
Expr taken_in_chunks(const Expr& values, const Expr& indexes, int axis);
// The same along the last axis, of the elements' indexes in their whole line.
Expr indexes_in_lines(const Expr& indexes_in_chunks);

// How many elements of a chunk come before each value. The chunks of `sorted` make the first axis of the result.
Expr ranks_in_chunks(const Expr& sorted, const Expr& values, bool counts_equal);
// The same for chunks that are each part of one line. `values` has one chunk for each line, to rank in its parts.
Expr ranks_in_lines(const Expr& sorted, const Expr& values, bool counts_equal);

// How many keys one task may sort.
double sortable_elements(const Capacity& capacity, DType dtype, bool wants_indexes);

}  // namespace shoal
