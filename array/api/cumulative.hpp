#pragma once

#include <shoal/reductions.hpp>

namespace shoal {

// What running sums and products share: the axis, the dtype, and the initial value. `along` takes an array that is not
// empty, and may give any dtype.
Array cumulative(const char* function, const Array& a, const CumulativeOptions& options, int initial,
                 Array (*along)(const Array& a, int axis));

}  // namespace shoal
