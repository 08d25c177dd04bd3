#include "array/frame/missing_values.hpp"

#include "array/api/broadcast.hpp"

#include <shoal/elementwise.hpp>

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

bool has_nan(const ColumnType& type) { return type.kind == ColumnKind::number && is_inexact(type.dtype); }

ColumnType able_to_miss(ColumnType type) {
  if (type.kind == ColumnKind::number && !has_nan(type)) type.missing = std::max(type.missing, MissingAs::nan);
  return type;
}

}  // namespace

bool may_be_missing(const Column& column) {
  const auto& parts = parts_of(column);
  const auto kind = parts.type.kind;
  return parts.is_valid || has_nan(parts.type) || kind == ColumnKind::string || kind == ColumnKind::unsupported;
}

Presence presence_of(const ColumnParts& parts) {
  if (parts.type.kind == ColumnKind::string) return parts.values >= 0;
  return has_nan(parts.type) ? !isnan(parts.values) : parts.is_valid;
}

Presence both(const Presence& a, const Presence& b) {
  if (!a || !b) return a ? a : b;
  return expression_of(*a) == expression_of(*b) ? *a : *a && *b;
}

ColumnParts only_where(ColumnParts parts, const Presence& is_present) {
  if (!is_present) return parts;
  if (parts.type.kind == ColumnKind::string) {
    parts.values = where(*is_present, parts.values, -1);
  } else if (has_nan(parts.type)) {
    parts.values = where(*is_present, parts.values, NAN);
  } else {
    parts.is_valid = both(parts.is_valid, is_present);
  }
  return parts;
}

Array values_or(const ColumnParts& parts, Scalar number) {
  const auto is_present = presence_of(parts);
  return is_present ? where(*is_present, parts.values, array_of(filled(number, parts.type.dtype))) : parts.values;
}

ColumnParts converted(const ColumnParts& parts, DType dtype) {
  if (dtype == parts.type.dtype) return parts;
  ColumnParts result{parts.type, parts.values.astype(dtype)};
  result.type.dtype = dtype;
  const bool keeps_nan = has_nan(parts.type) && (is_complex(dtype) || (is_float(dtype) && is_float(parts.type.dtype)));
  return keeps_nan ? result : only_where(std::move(result), presence_of(parts));
}

DType pandas_dtype(const ColumnType& type) {
  return type.missing == MissingAs::nan && is_integer(type.dtype) ? DType::float64 : type.dtype;
}

Column missing_unless(const Column& column, const Array& is_present) {
  auto parts = parts_of(column);
  if (parts.type.kind == ColumnKind::unsupported) return column;
  parts.type = able_to_miss(parts.type);
  return column_of(only_where(std::move(parts), is_present));
}

Column all_missing_like(const Column& column, const Cuts& partitions) {
  const auto& model = parts_of(column);
  if (model.type.kind == ColumnKind::unsupported) return unsupported_column(partitions, model.refusal);
  const auto all = [&](Scalar value, DType dtype) { return array_of(filled(value, dtype, {partitions})); };
  const auto type = able_to_miss(model.type);
  if (type.kind == ColumnKind::string) return column_of({type, all(-1, type.dtype), {}, model.dictionary});
  if (has_nan(type)) return column_of({type, all(NAN, type.dtype)});
  return column_of({type, all(false, type.dtype), all(false, DType::boolean)});
}

}  // namespace shoal
