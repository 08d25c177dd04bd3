// A task that decodes some columns of one partition of a table in files.
//
// Arguments: the rows, the number of columns, for each of those its dtype, whether it has strings and whether it has
// validity, and then the format's own.
// Outputs: for each column its values, and then its validity if it has that. A string is its local code plus one.
#pragma once

#include "core/ir/words.hpp"
#include "routines/base/routine_call.hpp"

namespace shoal {

class Device;

// Host memory for each row of a column. A missing float is NaN, and a missing string has the code -1. Other missing
// values are zero.
struct ColumnTarget {
  DType dtype;
  std::byte* values;
  std::byte* is_valid;  // a bool for each row, or null if the column has no validity
  bool has_strings = false;
};

// Fills the targets, which have at least one row. `arguments` are the format's own.
using DecodePartition = void (*)(const Routine& routine, std::span<const std::int64_t> arguments, std::int64_t rows,
                                 std::span<const ColumnTarget> targets);

// On a GPU, the columns pass through pinned host memory.
void read_partition(Device& device, const RoutineCall& call, DecodePartition decode);

}  // namespace shoal
