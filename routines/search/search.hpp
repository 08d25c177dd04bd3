// Counts, for each value, the elements of a sorted chunk that come before it.
//
// Argument: whether the elements that equal it count too. Inputs: the sorted chunk, and the values.
#pragma once

#include "routines/base/items.hpp"
#include "routines/base/order.hpp"

namespace shoal {

struct Search {
  DType dtype;  // one that is sorted as it is, or complex128
  bool counts_equal;
  const void* sorted;
  std::int64_t length;
  const void* values;
  std::int64_t count;
  std::int64_t* output;
};

Search check_search(const RoutineCall& call);
void run_search(Device& device, const Search& search);

}  // namespace shoal
