// The routines that sort and search, each on every chunk alone. Keys have a dtype that is sorted as it is.
#pragma once

#include "array/api/gather.hpp"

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
// How many elements do not come after each value, in the first of the chunks that are given for the value's chunk. Both
// arrays have one axis.
Expr ranks_in_sources(const Expr& sorted, const Expr& values, const Sources& sources);

struct Partitioned {
  Expr order;   // the int32 positions within each chunk, in a stable sort by part
  Expr places;  // the inverse
  Expr counts;  // of each part, for each chunk in turn
};
// `parts` has one axis, and int32 values below `count`.
Partitioned partitioned_in_chunks(const Expr& parts, std::int64_t count);

// Some chunks of an array of one axis, as they are.
Expr chunks_in_order(const Expr& array, const Dims& chunks);

// How many keys one task may sort.
double sortable_elements(const Capacity& capacity, DType dtype, bool wants_indexes);

}  // namespace shoal
