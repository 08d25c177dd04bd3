#pragma once

#include "array/grid.hpp"

#include <optional>

// Copies between a row-major array on the host and one of its boxes, packed.
namespace shoal {

// Where the box starts, in elements, if it is one run of the array's memory.
std::optional<std::int64_t> contiguous_offset(const Dims& shape, const Box& box);

void pack_box(const std::byte* array, const Dims& shape, const Box& box, std::int64_t item_bytes, std::byte* packed);
void unpack_box(const std::byte* packed, const Dims& shape, const Box& box, std::int64_t item_bytes, std::byte* array);

}  // namespace shoal
