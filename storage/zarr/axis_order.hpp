// An order lists axes from the slowest to the fastest. An empty one means row-major.
#pragma once

#include "storage/base/host_box.hpp"

namespace shoal {

// The same order, with each axis spelled out.
Dims all_axes(const Dims& order, std::size_t rank);
// values[order[0]], values[order[1]] and so on.
Dims in_order(const Dims& values, const Dims& order);
Dims inverse_order(const Dims& order);

// Whether the order lays out this shape as row-major order does. Axes of length 1 do not count.
bool is_row_major(const Dims& shape, const Dims& order);

// Like copy_part, for boxes whose memory has these orders.
void copy_reordered(const HostBox& from, const Dims& from_order, const HostBox& to, const Dims& to_order,
                    const Box& part);

}  // namespace shoal
