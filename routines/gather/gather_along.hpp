// Takes from each line of a chunk the elements at the indexes in the same line of another.
//
// Arguments: outer, length, inner, and the length of the lines of indexes. Inputs: the values, and the int64 indexes.
#pragma once

#include "routines/base/items.hpp"

namespace shoal {

struct GatherAlong {
  AroundAxis shape;
  std::int64_t count;  // of the indexes in a line
  std::int64_t item_bytes;
  const void* values;
  const std::int64_t* indexes;
  void* output;
};

GatherAlong check_gather_along(const RoutineCall& call);
void gather_along(Device& device, const GatherAlong& gather);

}  // namespace shoal
