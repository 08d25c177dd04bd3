#pragma once

#include "array/lower/expression.hpp"
#include "routines/by_key/by_key.hpp"

namespace shoal {

// Combines the rows of float32, float64 or int64 values by their integer keys, into a float64 or int64 table with these
// cuts. `function` names the caller in the error for a key that is out of range.
Array combined_by_key(const char* function, KeyOp op, const Array& values, const Array& keys, const Cuts& table);

}  // namespace shoal
