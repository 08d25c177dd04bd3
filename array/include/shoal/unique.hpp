// The results of Client::unique_counts and its siblings.
#pragma once

#include <shoal/array.hpp>

namespace shoal {

struct UniqueCounts {
  Array values;
  Array counts;
};

struct UniqueInverse {
  Array values;
  Array inverse_indices;  ///< With the input's shape: where each of its elements is among the values.
};

struct UniqueAll {
  Array values;
  Array indices;  ///< Where each value first occurs in the flattened input.
  Array inverse_indices;
  Array counts;
};

}  // namespace shoal
