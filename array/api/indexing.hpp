// a[...] and a.set(...) where no index is an array.
#pragma once

#include <shoal/array.hpp>

namespace shoal {

Array sliced(const Array& a, std::span<const Index> indexes);
Array with_slice_set(const Array& a, std::span<const Index> indexes, const Operand& values);

// The values in the target's dtype, without the leading axes of length 1 that take them past this rank.
Array values_for(const Array& target, const Operand& values, std::size_t rank);

}  // namespace shoal
