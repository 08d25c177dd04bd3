// Finding and marking missing values, in parts whose arrays have one axis or none.
#pragma once

#include "array/frame/column_parts.hpp"

namespace shoal {

// Where values are present. Nothing stands for everywhere.
using Presence = std::optional<Array>;

Presence presence_of(const ColumnParts& parts);
Presence both(const Presence& a, const Presence& b);
// Also missing where `is_present` says so. The type stays as it is.
ColumnParts only_where(ColumnParts parts, const Presence& is_present);
// The values, with this number in place of those that are missing.
Array values_or(const ColumnParts& parts, Scalar number);
// Numbers in another dtype. Missing values stay missing.
ColumnParts converted(const ColumnParts& parts, DType dtype);
// The dtype in which pandas holds these numbers.
DType pandas_dtype(const ColumnType& type);

}  // namespace shoal
