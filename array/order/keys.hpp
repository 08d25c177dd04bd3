#pragma once

#include <shoal/array.hpp>

namespace shoal {

// Real values in a dtype that is sorted as it is, such that ascending keys are in the wanted order.
Array keys_of(const Array& values, bool descending = false);
// The inverse.
Array values_of_keys(const Array& keys, DType dtype, bool descending = false);

}  // namespace shoal
