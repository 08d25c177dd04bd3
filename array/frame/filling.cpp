// Replacing some values of a column by others.
#include "array/api/broadcast.hpp"
#include "array/frame/column_access.hpp"
#include "array/frame/common_type.hpp"
#include "array/frame/terms.hpp"
#include "core/ir/scalar_value.hpp"

#include <shoal/dtype_info.hpp>
#include <shoal/elementwise.hpp>

#include <array>
#include <cmath>

namespace shoal {
namespace {

// Where a condition is true, and not missing.
Array truth_of(const Column& condition, const Column& column) {
  const Term term(condition);
  require_same_rows(Term(column), term, "where");
  if (term.parts.type.kind != ColumnKind::number || term.parts.type.dtype != DType::boolean)
    fail(Errc::invalid_argument, "where: the condition must be bool, not {}", to_string(term.parts.type));
  return values_or(term.parts, false);
}

// A number takes the column's dtype if it can. Otherwise the column widens, unless it is one of pandas' nullable ones.
DType dtype_for(Scalar number, const ColumnType& type, std::string_view subject) {
  if (!is_complex(number.dtype()) && holds_exactly(type.dtype, number)) return type.dtype;
  if (is_inexact(type.dtype)) {
    const bool is_rounded = !is_complex(number.dtype()) && std::abs(number.as<double>()) <= finfo(type.dtype).max;
    if (is_rounded) return type.dtype;
  } else if (type.missing == MissingAs::na) {
    fail(Errc::invalid_argument, "{}: {} does not fit {}", subject, to_string(number), to_string(type));
  }
  return result_type(type.dtype, number.dtype());
}

Term replacement_for(const Column& column, const ColumnOperand& operand, std::string_view subject) {
  const auto& type = supported_parts_of(column).type;
  Term term(operand);
  require_same_rows(Term(column), term, subject);
  term.adapt_to(type);
  if (term.literal) term.parts.type.categorical = type.categorical;
  if (const auto* number = term.literal_as<Scalar>(); number != nullptr && type.kind == ColumnKind::number) {
    const auto dtype = dtype_for(*number, type, subject);
    term.parts = {{.dtype = dtype}, array_of(filled(*number, dtype))};
  }
  return term;
}

// The column where `keeps` is true, and the replacement elsewhere. If `keeps_only_present`, no missing value is kept.
Column chosen(const Column& column, const Array& keeps, bool keeps_only_present, const Term& replacement,
              std::string_view subject) {
  std::array sides{parts_of(column), replacement.parts};
  make_common(sides, subject);
  auto& [kept, other] = sides;
  kept.values = where(keeps, kept.values, other.values);
  if (keeps_only_present) kept.is_valid.reset();
  const auto validity = [](const ColumnParts& parts) { return parts.is_valid ? Operand(*parts.is_valid) : true; };
  if (kept.is_valid || other.is_valid) kept.is_valid = where(keeps, validity(kept), validity(other));
  return column_of(std::move(kept));
}

bool is_nan_literal(const ColumnOperand& operand) {
  const auto* literal = std::get_if<Literal>(&operand.value());
  return literal != nullptr && is_nan(*literal);
}

// `value_for` gives null for a column that is to stay.
DataFrame filled_frame(const DataFrame& frame, const std::function<const Literal*(const std::string&)>& value_for) {
  auto columns = columns_of(frame);
  for (auto& named : columns) {
    const auto* value = value_for(named.first);
    auto& column = named.second;
    if (value != nullptr && may_be_missing(column) && parts_of(column).type.kind != ColumnKind::unsupported)
      column = naming_errors(named.first, column, [&] { return column.fillna(*value); });
  }
  return DataFrame::from_columns(columns);
}

}  // namespace

Column Column::where(const Column& condition) const {
  return column_of(only_where(supported_parts_of(*this), truth_of(condition, *this)));
}

Column Column::where(const Column& condition, const ColumnOperand& otherwise) const {
  if (is_nan_literal(otherwise)) return where(condition);
  return chosen(*this, truth_of(condition, *this), false, replacement_for(*this, otherwise, "where"), "where");
}

Column Column::fillna(const ColumnOperand& value) const {
  const auto is_present = presence_of(supported_parts_of(*this));
  if (!is_present || is_nan_literal(value)) return *this;
  return chosen(*this, *is_present, true, replacement_for(*this, value, "fillna"), "fillna");
}

DataFrame DataFrame::fill_all(const Literal& value) const {
  return filled_frame(*this, [&](const std::string& /*name*/) { return &value; });
}

DataFrame DataFrame::fillna(const std::map<std::string, Literal>& values) const {
  return filled_frame(*this, [&](const std::string& name) {
    const auto found = values.find(name);
    return found != values.end() ? &found->second : nullptr;
  });
}

}  // namespace shoal
