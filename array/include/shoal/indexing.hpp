// Reading and combining elements at places that an array of integers gives. A place that is out of range is an error
// when the result is computed.
#pragma once

#include <shoal/array.hpp>

namespace shoal {

namespace detail {
Array take_by_array(const Array& a, const Array& indexes, std::optional<int> axis);
}

/// The elements at these indexes along an axis, by default of the flattened array. The axes of `indexes` take the place
/// of that axis. Negative indexes count from the end.
template <std::same_as<Array> Indexes>
Array take(const Array& a, const Indexes& indexes, std::optional<int> axis = {}) {
  return detail::take_by_array(a, indexes, axis);
}

/// Each line along the axis is read at the indexes in the same line of `indexes`. The other axes broadcast.
Array take_along_axis(const Array& a, const Array& indexes, int axis = -1);
/// A copy with the values at those places. Where an index repeats, the last value wins.
Array put_along_axis(const Array& a, const Array& indexes, const Operand& values, int axis = -1);

// Row k of the result combines the rows of `values` whose key is k. `keys` has one axis, and an integer from 0 to
// length - 1 for each row. The bits are the same on every run, for the same chunks and device.

/// Has the dtype of `sum`. A key without rows gets 0.
Array sum_by_key(const Array& values, const Array& keys, Integer length);
/// NaN wins. A key without rows gets infinity, or the dtype's largest value.
Array min_by_key(const Array& values, const Array& keys, Integer length);
/// NaN wins. A key without rows gets minus infinity, or the dtype's smallest value.
Array max_by_key(const Array& values, const Array& keys, Integer length);

}  // namespace shoal
