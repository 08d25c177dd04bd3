#pragma once

#include "array/lower/deferred.hpp"

namespace shoal {

// The keys sorted along their last axis, or the indexes that sort them, where a line is longer than a chunk.
Expr sort_across_chunks(FirstRuns& runs, const Expr& keys, bool wants_indexes);

}  // namespace shoal
