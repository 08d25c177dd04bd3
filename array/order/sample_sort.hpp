#pragma once

#include "array/lower/deferred.hpp"

namespace shoal {

struct SortedLines {
  Expr values;
  Expr indexes{};  // if they are wanted
};

// Sorts along the last axis, whatever its chunks. The keys have a dtype that is sorted as it is, and are not empty. The
// results' chunks depend on the capacity.
SortedLines sort_across_chunks(FirstRuns& runs, const Expr& keys, bool wants_indexes);

}  // namespace shoal
