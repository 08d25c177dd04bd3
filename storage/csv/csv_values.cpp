#include "storage/csv/csv_values.hpp"

#include "core/ir/dtype_table.hpp"
#include "storage/csv/csv_rows.hpp"
#include "storage/tables/arrow_plugin.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

namespace shoal {
namespace {

// pandas' own.
constexpr auto default_na =
    std::to_array<std::string_view>({"", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND",
                                     "1.#QNAN", "<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"});

constexpr double exact_limit = 0x1p53;

template <class T>
T from_double(double value) {
  if constexpr (math::is_half_type<T>) {
    return math::narrow<T>(value);
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace

CsvValues::CsvValues(const CsvSpelling& spelling)
    : decimal_(spelling.decimal), thousands_(spelling.thousands), missing_texts_(spelling.na_values) {
  static const auto parse_time = SHOAL_FROM_ARROW_PLUGIN(shoal_parse_iso_time);
  parse_time_ = parse_time;
  for (const auto& text : spelling.na_values) {
    const auto number = double_of(text, '.');
    if (number && std::abs(*number) < exact_limit) missing_numbers_.push_back(*number);
  }
  if (spelling.has_default_na) missing_texts_.insert(missing_texts_.end(), default_na.begin(), default_na.end());
  std::ranges::sort(missing_texts_);
  for (const auto& text : missing_texts_) missing_lengths_[last_byte(text)] |= length_bit(text);
}

bool CsvValues::is_among_missing(std::string_view field) const {
  return std::binary_search(missing_texts_.begin(), missing_texts_.end(), field);
}

// Nothing if the value is missing. Most fields need none of the work of unusual_number_text().
inline std::optional<std::string_view> CsvValues::number_text(std::string_view field) {
  const bool is_plain = thousands_ == 0 && missing_numbers_.empty() && !field.empty() && field.front() > ' ' &&
                        field.back() > ' ' && !may_be_missing(field);
  return is_plain ? field : unusual_number_text(field);
}

std::optional<std::string_view> CsvValues::unusual_number_text(std::string_view field) {
  auto text = without_spaces(field);
  if (is_missing_text(text) || (text.size() < field.size() && is_missing_text(field))) return {};
  if (thousands_ != 0) text = without_thousands(text, thousands_, scratch_);
  if (missing_numbers_.empty()) return text;
  // As in pandas, -999 also stands for -999.0. A mark that may be between thousands proves no such match.
  const auto kind = kind_of_text(text);
  if (kind == FieldKind::maybe_comma) return text;
  const auto number = double_of(text, kind == FieldKind::comma ? ',' : '.');
  if (number && std::ranges::find(missing_numbers_, *number) != missing_numbers_.end()) return {};
  return text;
}

FieldKind CsvValues::kind_of(std::string_view field) {
  const auto text = number_text(field);
  return text ? kind_of_text(*text) : FieldKind::missing;
}

IsoTime CsvValues::time_of(std::string_view field, TimeUnit unit) const {
  IsoTime time;
  parse_time_(without_spaces(field), unit, time);
  return time;
}

template <class T>
std::optional<T> CsvValues::number_of(std::string_view text) const {
  if constexpr (std::is_same_v<T, bool>) {
    return text == "0" || text == "1" ? text == "1" : bool_of(text);
  } else if constexpr (std::is_integral_v<T>) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    T value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (end == text.end() && error == std::errc()) return value;
    const auto real = double_of(text, decimal_);
    if (!real || !(std::abs(*real) < exact_limit) || std::trunc(*real) != *real) return {};
    const auto whole = static_cast<std::int64_t>(*real);
    return std::in_range<T>(whole) ? std::optional(static_cast<T>(whole)) : std::nullopt;
  } else {
    const auto real = double_of(text, decimal_);
    return real ? std::optional(from_double<T>(*real)) : std::nullopt;
  }
}

std::size_t CsvValues::convert(std::span<const std::string_view> fields, const ColumnType& type, std::byte* values,
                               std::byte* is_valid) {
  const auto each = [&]<class T>(T filler, const auto& value_of) {
    for (std::size_t row = 0; row < fields.size(); ++row) {
      const auto text = number_text(fields[row]);
      const auto value = text ? value_of(*text) : std::optional(filler);
      if (!value) return row;
      reinterpret_cast<T*>(values)[row] = *value;
      if (is_valid != nullptr) is_valid[row] = static_cast<std::byte>(text.has_value());
    }
    return fields.size();
  };
  if (type.kind == ColumnKind::timestamp) {
    return each(std::int64_t{0}, [&](std::string_view text) {
      const auto time = time_of(text, type.unit);
      return time.is_valid ? std::optional(time.ticks) : std::nullopt;
    });
  }
  return visit_dtype(type.dtype, [&]<class T>(T) -> std::size_t {
    if constexpr (math::is_complex_type<T>) {
      refuse_unexpected_dtype(type.dtype);
    } else {
      const auto filler = from_double<T>(std::is_integral_v<T> ? 0 : std::numeric_limits<double>::quiet_NaN());
      return each(filler, [&](std::string_view text) { return number_of<T>(text); });
    }
  });
}

}  // namespace shoal
