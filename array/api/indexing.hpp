// a[...] and a.set(...) where no index is an array.
#pragma once

#include "array/lower/index_map.hpp"
#include "core/ir/dims.hpp"

#include <shoal/array.hpp>

namespace shoal {

// Some elements of an array, each once, as an array of this shape.
struct Region {
  IndexMap map;
  Dims shape;
};

Region region_of(const Dims& shape, std::span<const Index> indexes);
Array with_region_set(const Array& a, const Region& part, const Operand& values);

Array sliced(const Array& a, std::span<const Index> indexes);
Array with_slice_set(const Array& a, std::span<const Index> indexes, const Operand& values);

// The values in the target's dtype, without the leading axes of length 1 that take them past this rank.
Array values_for(const Array& target, const Operand& values, std::size_t rank);

}  // namespace shoal
