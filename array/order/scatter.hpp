// Copies of a table with values set along some neighbouring axes, from `axis` on. The values have the table's dtype,
// and broadcast to the shape that reading the same elements would give.
#pragma once

#include <shoal/array.hpp>

namespace shoal {

// `places` are valid row-major indexes into `rank` axes. Where one repeats, the last value wins.
Array scattered(const Array& table, int axis, int rank, const Array& places, const Array& values);
// The mask has the shape of those axes.
Array scattered_by_mask(const Array& table, int axis, const Array& mask, const Array& values);

}  // namespace shoal
