#include "array/order/keys.hpp"

#include "array/api/broadcast.hpp"

#include <shoal/dtype_info.hpp>
#include <shoal/elementwise.hpp>

namespace shoal {
namespace {

// Each step undoes itself.
Array flipped(Array keys, DType values, bool descending) {
  if (is_unsigned_integer(values) && item_bytes(values) >= 4) keys ^= iinfo(keys.dtype()).min;
  if (!descending) return keys;
  return is_float(values) ? -keys : ~keys;
}

}  // namespace

Array keys_of(const Array& values, bool descending) {
  const auto dtype = values.dtype();
  const auto integer = item_bytes(dtype) == 8 ? DType::int64 : DType::int32;
  return flipped(values.astype(is_float(dtype) ? widened(dtype) : integer), dtype, descending);
}

Array values_of_keys(const Array& keys, DType dtype, bool descending) {
  return flipped(keys, dtype, descending).astype(dtype);
}

}  // namespace shoal
