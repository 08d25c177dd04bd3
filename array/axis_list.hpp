#pragma once

#include "array/access.hpp"

namespace shoal {

// Counted from the first. `function` names the caller in the error for one out of range.
int checked_axis(const char* function, int axis, std::size_t rank);
// In the order given. Throws if one repeats.
std::vector<int> checked_axes(const char* function, const Axes& axes, std::size_t rank);

}  // namespace shoal
