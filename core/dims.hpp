#pragma once

#include <shoal/shape.hpp>

#include <cstdint>
#include <vector>

namespace shoal {

// One number per axis: lengths, strides or an index.
using Dims = std::vector<std::int64_t>;

inline constexpr std::size_t max_rank = 32;
// Leaves room to count bytes, and Philox words, in 63 bits.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 59;

// The lengths of a shape that an array can have. Throws for any other.
Dims checked_dims(const Shape& shape);

std::int64_t product(const Dims& lengths);
Dims row_major_strides(const Dims& shape);

// index · strides. The index may leave out the last axes.
std::int64_t offset_of(const Dims& index, const Dims& strides);

// Steps `index` to its row-major successor in `shape`. Returns false when it wraps to zero.
bool next_index(Dims& index, const Dims& shape);

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

}  // namespace shoal
