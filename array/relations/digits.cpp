// From columns to digits, and back.
#include "array/relations/digits.hpp"

#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"
#include "array/order/keys.hpp"

#include <shoal/dtype_info.hpp>
#include <shoal/elementwise.hpp>

#include <algorithm>
#include <limits>

namespace shoal::relations {
namespace {

// The bits of a float, changed so that they compare as signed integers. No number gets the least or the greatest.
Array float_digit(const Array& values, const DigitRule& rule) {
  const auto wide = expression_of(values.astype(widened(values.dtype())) + 0);
  const auto dtype = wide->dtype == DType::float64 ? DType::int64 : DType::int32;
  const auto same_chunk = [](std::int64_t chunk) { return expr::InputChunk{0, chunk}; };
  const auto bits = array_of(picked(wide->grid, {wide}, ReplayKey("bits"), same_chunk, dtype));
  const auto limits = iinfo(dtype);
  const auto rising = where(bits < 0, bits ^ limits.max, bits);
  return where(isnan(array_of(wide)), rule.na_first ? Scalar(limits.min) : Scalar(limits.max),
               rule.descending ? ~rising : rising);
}

bool is_integer_column(const Column& column) {
  return column.type().kind == ColumnKind::number && is_integer(column.type().dtype);
}

// A signed integer and a uint64 have only float64 in common, which would make distinct keys equal.
bool differ_in_sign(const Columns& pair) {
  return pair.size() == 2 && std::ranges::all_of(pair, is_integer_column) &&
         !is_integer(result_type(pair[0].type().dtype, pair[1].type().dtype));
}

void append_equality_digits(Digits& digits, const Columns& sides) {
  const bool has_flag =
      std::ranges::any_of(sides, [](const Column& side) { return parts_of(side).is_valid.has_value(); });
  const auto first = digits.size();
  for (const auto& side : sides) {
    const auto own = digits_of(side, {has_flag});
    digits.resize(first + own.size());
    for (std::size_t digit = 0; digit < own.size(); ++digit) digits[first + digit].sides.push_back(own[digit]);
  }
}

}  // namespace

Columns key_columns(const char* function, const DataFrame& frame, const ColumnNames& names) {
  if (names.all().empty()) fail(Errc::invalid_argument, "{} needs at least one key column", function);
  Columns columns;
  for (const auto& name : names.all()) columns.push_back(frame.column(name));
  return columns;
}

std::vector<Array> digits_of(const Column& column, const DigitRule& rule) {
  const auto& parts = parts_of(column);
  const auto& values = parts.values;
  if (is_complex(values.dtype())) {
    const auto digit = [&](const Array& part) {
      return float_digit(where(isnan(values), std::numeric_limits<double>::quiet_NaN(), part), rule);
    };
    return {digit(real(values)), digit(imag(values))};
  }
  if (is_float(values.dtype())) return {float_digit(values, rule)};
  const auto known = parts.is_valid ? where(*parts.is_valid, values, false) : values;
  if (!rule.has_flag) return {keys_of(known, rule.descending)};
  return {keys_of(rule.na_first ? column.notna() : column.isna()), keys_of(known, rule.descending)};
}

Column from_digits(const Column& like, std::span<const Array> digits) {
  auto parts = parts_of(like);
  const auto key_dtype = item_bytes(parts.values.dtype()) == 8 ? DType::int64 : DType::int32;
  parts.values = values_of_keys(digits.back().astype(key_dtype), parts.values.dtype());
  if (parts.is_valid) parts.is_valid = digits[0] == 0;
  return column_of(std::move(parts));
}

Digits equality_digits(std::span<const Columns> sides) {
  Digits digits;
  for (std::size_t key = 0; key < sides[0].size(); ++key) {
    Columns columns;
    for (const auto& side : sides) columns.push_back(side[key]);
    if (differ_in_sign(columns)) {
      append_equality_digits(digits, {columns[0] < 0, columns[1] < 0});
      append_equality_digits(digits, {columns[0].astype(DType::int64), columns[1].astype(DType::int64)});
    } else {
      append_equality_digits(digits, columns.size() == 1 ? columns : in_common_type(columns, "merge: the keys"));
    }
  }
  return digits;
}

Digits ordering_digits(const Columns& columns, const SortValuesOptions& options) {
  const auto& ascending = options.ascending;
  if (ascending.size() != 1 && ascending.size() != columns.size()) {
    fail(Errc::invalid_argument, "sort_values: there are {} keys, but `ascending` has {} entries", columns.size(),
         ascending.size());
  }
  Digits digits;
  for (std::size_t key = 0; key < columns.size(); ++key) {
    const DigitRule rule{may_be_missing(columns[key]), !ascending[key % ascending.size()], options.na_first};
    for (const auto& digit : digits_of(columns[key], rule)) digits.push_back({{digit}});
  }
  return digits;
}

}  // namespace shoal::relations
