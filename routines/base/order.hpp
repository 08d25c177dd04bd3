// The order in which the routines sort and search: NaN is last, and the two zeros are equal.
#pragma once

#include "core/ir/dtype_table.hpp"
#include "device/both_devices.hpp"

#include <cstring>

namespace shoal {

// The array layer turns the values of any other real dtype into one of these.
constexpr bool is_sorted_as_it_is(DType dtype) {
  return (is_float(dtype) || is_signed_integer(dtype)) && item_bytes(dtype) >= 4;
}

template <class Visitor>
void visit_sorted(DType dtype, Visitor visitor) {
  if (is_float(dtype)) return dtype == DType::float32 ? visitor(float{}) : visitor(double{});
  dtype == DType::int32 ? visitor(std::int32_t{}) : visitor(std::int64_t{});
}

template <class T>
SHOAL_BOTH_DEVICES bool comes_before(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return !(a >= b) && a == a;  // NOLINT(misc-redundant-expression): only NaN differs from itself
  } else {
    return a < b;
  }
}

template <class T>
using OrderKey = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

// Unsigned integers that have the order of the values.
template <class T>
SHOAL_BOTH_DEVICES OrderKey<T> order_key(T value) {
  constexpr auto sign = OrderKey<T>{1} << (8 * sizeof(T) - 1);
  OrderKey<T> bits;
  std::memcpy(&bits, &value, sizeof bits);
  if constexpr (std::is_floating_point_v<T>) {
    if (value != value) return ~OrderKey<T>{};  // NOLINT(misc-redundant-expression)
    return value < 0 ? ~bits : bits | sign;
  } else {
    return bits ^ sign;
  }
}

}  // namespace shoal
