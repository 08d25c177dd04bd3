#pragma once

#include <shoal/shape.hpp>

#include <boost/container/small_vector.hpp>

#include <cstdint>

namespace shoal {

// One number per axis: lengths, strides or an index. Each task makes several, so the usual ranks allocate nothing.
struct Dims : boost::container::small_vector<std::int64_t, 4> {
  using small_vector::small_vector;

  operator Shape() const { return std::vector<std::int64_t>(begin(), end()); }
};

inline constexpr std::size_t max_rank = 32;
// Leaves room to count bytes, and Philox words, in 63 bits.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 59;
inline constexpr std::int64_t max_array_bytes = 8 * max_elements;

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
