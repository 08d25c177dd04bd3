#pragma once

#include <shoal/array.hpp>

namespace shoal {

// Integer indexes along an axis of this length, as int64 counted from its start. One that is out of range is an error
// when they are computed, and becomes 0 meanwhile.
Array checked_indexes(const char* function, const Array& indexes, std::int64_t length);

// take() for indexes that have been checked. Within a call, takes by the same indexes share their first run.
Array take_checked(const Array& a, const Array& indexes, int axis);

}  // namespace shoal
