#pragma once

#include "storage/base/source.hpp"

#include <shoal/array.hpp>

namespace shoal {

// Applies the source's _Unsigned, _FillValue, missing_value, scale_factor and add_offset to its stored values, with the
// dtypes and the rounding of xarray. Throws if one of those is no number.
Array unpacked(const Array& stored, const StoredSource& source);

}  // namespace shoal
