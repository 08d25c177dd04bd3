#include "array/api/broadcast.hpp"
#include "array/frame/column_access.hpp"
#include "array/frame/missing_values.hpp"
#include "array/lower/deferred.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>

namespace shoal {

const ColumnParts& parts_of(const Column& column) {
  const auto& parts = detail::ColumnAccess::parts(column);
  if (!parts) fail(Errc::invalid_argument, "this Column is an empty handle");
  return *parts;
}

const ColumnParts& supported_parts_of(const Column& column) {
  const auto& parts = parts_of(column);
  if (parts.type.kind == ColumnKind::unsupported) fail(Errc::invalid_argument, "{}", parts.refusal);
  return parts;
}

Column column_of(ColumnParts parts) {
  const auto& values = *expression_of(parts.values);
  if (values.rank() != 1)
    fail(Errc::invalid_argument, "a column has one axis, not shape {}", to_string(parts.values.shape()));
  parts.type.dtype = values.dtype;
  if (parts.is_valid) {
    auto is_valid = expression_of(*parts.is_valid);
    if (is_valid->rank() == 0) is_valid = broadcast(is_valid, values.shape());
    parts.is_valid = array_of(rechunk(is_valid, values.grid));
  }
  Column column;
  detail::ColumnAccess::parts(column) = std::make_shared<const ColumnParts>(std::move(parts));
  return column;
}

const Cuts& partitions_of(const Column& column) { return expression_of(parts_of(column).values)->grid[0]; }

Column unsupported_column(const Cuts& partitions, std::string message) {
  const auto refuse = [message](const expr::Inputs&, FirstRuns&) -> Expr {
    fail(Errc::invalid_argument, "{}", message);
  };
  const auto values = deferred(DType::boolean, {partitions}, {constant(0, DType::boolean)}, refuse);
  return column_of({{.kind = ColumnKind::unsupported}, array_of(values), {}, {}, std::move(message)});
}

Column with_rows(const Column& column, const RowMap& map) {
  auto parts = parts_of(column);
  parts.values = map(parts.values);
  if (parts.is_valid) parts.is_valid = map(*parts.is_valid);
  return column_of(std::move(parts));
}

Column::Column(const Array& values) : Column(column_of({{}, values})) {}

Column Column::timestamps(const Column& ticks, TimeUnit unit, const std::string& timezone) {
  const auto& parts = supported_parts_of(ticks);
  if (parts.type.kind != ColumnKind::number || !is_integer(parts.type.dtype))
    fail(Errc::invalid_argument, "timestamps: ticks must be integers, not {}", to_string(parts.type));
  auto values = parts.values.astype(DType::int64);
  if (parts.type.dtype == DType::uint64)
    values = guarded(values, (values_or(parts, 0) > INT64_MAX).any(), "timestamps: a tick does not fit an int64");
  return column_of({{.kind = ColumnKind::timestamp, .unit = unit, .timezone = timezone}, values, parts.is_valid});
}

ColumnType Column::type() const { return parts_of(*this).type; }
std::int64_t Column::size() const { return partitions_of(*this).length(); }
Array Column::values() const { return supported_parts_of(*this).values; }
Array Column::isna() const { return !notna(); }

Array Column::notna() const {
  const auto is_present = presence_of(supported_parts_of(*this));
  return is_present ? *is_present : ones_like(parts_->values, {.dtype = DType::boolean});
}

}  // namespace shoal
