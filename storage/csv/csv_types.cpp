#include "storage/csv/csv_types.hpp"

#include "core/ir/dtype_table.hpp"

namespace shoal {
namespace {

using enum FieldKind;

// Where words are fewer than one field in so many, they are more likely mistakes than a column of codes.
constexpr std::int64_t stray_word_ratio = 20;

std::string as_text(const TalliedColumn& column) {
  return fmt::format("dtype={{{:?}: str}} to read it as text", column.name);
}

bool is_text(const ColumnTally& tally) {
  return tally[word].count > 0 || (tally[boolean].count > 0 && tally.numbers().count > 0);
}

}  // namespace

CsvTypes::CsvTypes(std::span<const TableFile> files, const CsvSettings& settings,
                   std::span<const TalliedColumn> columns, bool has_semicolons)
    : files_(files), decimal_(settings.spelling.decimal) {
  const auto thousands = settings.spelling.thousands;
  if (settings.decimal || thousands == '.' || thousands == ',' || !has_semicolons) return;
  const auto has = [&](FieldKind kind) {
    return std::ranges::any_of(columns,
                               [&](auto& column) { return !is_text(column.tally) && column.tally[kind].count > 0; });
  };
  if (has(comma) && !has(point)) decimal_ = ',';
  is_decimal_sure_ = has(comma) != has(point);
}

void CsvTypes::refuse(const TalliedColumn& column, const Sighting& field, std::string_view why) const {
  if (field.count == 0) return;
  files_[field.file].reading(
      [&] { refuse_line(field.line, "{} in column {:?} {}", excerpt_of(field.text), column.name, why); });
}

void CsvTypes::refuse_stray_word(const TalliedColumn& column) const {
  const auto& tally = column.tally;
  const auto& words = tally[word];
  const auto numbers = tally.numbers().count;
  const auto typed = std::max(numbers, tally[boolean].count);
  // A mark such as "-", "?" or "#DIV/0!" stands for a missing value, however often it comes.
  const bool is_mark = words.text.starts_with('#') || words.text.find_first_not_of(" -.?*_/\\") == std::string::npos;
  // More lines of a header, such as one with units.
  const auto first_typed = typed == numbers ? tally.numbers() : tally[boolean];
  const bool are_on_top = first_typed.file == words.file && first_typed.line == words.line + words.count;
  const bool is_stray = words.count * stray_word_ratio <= typed || (are_on_top && typed > words.count) ||
                        (!tally.has_several_words && typed > (is_mark ? 0 : words.count));
  if (!is_stray) return;
  const auto* place = are_on_top ? "skiprows and names if it is part of the header" : "skipfooter if it is in a footer";
  refuse(
      column, words,
      fmt::format("is not a {}, as {} other values are. Add it to na_values if it stands for a missing value, set {}, "
                  "or set {}",
                  typed == numbers ? "number" : "bool", typed, place, as_text(column)));
}

void CsvTypes::refuse_unclear_marks(const TalliedColumn& column) const {
  const auto& tally = column.tally;
  refuse(column, tally[grouped],
         fmt::format("has a mark between its thousands. Set thousands to that mark, or {}", as_text(column)));
  refuse(
      column, tally[decorated],
      fmt::format("may be a negative number, which must begin with \"-\". Mend the file, or set {}", as_text(column)));
  const char other = decimal_ == '.' ? ',' : '.';
  refuse(column, other == ',' ? tally.any_of({comma, maybe_comma}) : tally.any_of({point, maybe_point}),
         fmt::format("has a {0:?}, and the decimal mark is {1:?}. Set decimal={0:?} or thousands={0:?}, or {2}", other,
                     decimal_, as_text(column)));
  if (is_decimal_sure_ || decimal_ != '.' || tally[point].count > 0) return;
  refuse(column, tally[maybe_point], "may have a decimal point or thousands. Set decimal='.' or thousands='.'");
}

ColumnType CsvTypes::inferred_number(const TalliedColumn& column) const {
  const auto& tally = column.tally;
  const auto inexact = tally.any_of({wide_integer, unsigned_integer, huge_integer});
  const auto advice = fmt::format("Set dtype={{{:?}: 'float64'}} to round it, or {}", column.name, as_text(column));
  if (const auto reals = tally.any_of({real, point, maybe_point, comma, maybe_comma}); reals.count > 0) {
    refuse(column, inexact,
           fmt::format("has too many digits for float64, which {} on line {} calls for. {}", excerpt_of(reals.text),
                       reals.line, advice));
    return {};
  }
  refuse(column, tally[huge_integer], "does not fit in 64 bits. " + advice);
  if (tally.has_negative) {
    refuse(column, tally[unsigned_integer], "does not fit in int64, and other values are negative. " + advice);
  }
  const auto dtype = tally[unsigned_integer].count > 0 ? DType::uint64 : DType::int64;
  if (tally[missing].count == 0) return {.dtype = dtype};
  // pandas' float64 would round these.
  if (inexact.count > 0) return {.dtype = dtype, .missing = MissingAs::na};
  return {};
}

ColumnType CsvTypes::time_type(const TalliedColumn& column) const {
  const auto& tally = column.tally;
  const auto& requested = column.request.type;
  refuse(
      column, tally[word],
      fmt::format("is not an ISO 8601 time, such as 2024-01-31 or 2024-01-31 12:00:00{}. Add it to na_values, or "
                  "leave the column out of {}",
                  requested ? ", that " + to_string(*requested) + " holds" : "", requested ? "dtype" : "parse_dates"));
  ColumnType type{.kind = ColumnKind::timestamp, .unit = TimeUnit::us, .timezone = tally.zone};
  if (requested) {
    type = *requested;
  } else if (tally.finer_than_us.count > 0) {
    refuse(column, tally.beyond_ns,
           "is outside the years of timestamp[ns], which other values need. Set " + as_text(column));
    type.unit = TimeUnit::ns;
  }
  if (type.timezone.empty()) {
    refuse(column, tally[zoned_time],
           "has an offset from UTC, and its dtype has no time zone. Use parse_dates instead");
  } else if (!requested || type.timezone != "UTC") {
    refuse(column, tally[naive_time], "has no offset from UTC, and the column has a time zone. Set " + as_text(column));
  }
  type.dtype = DType::int64;
  return type;
}

ColumnType CsvTypes::type_of(const TalliedColumn& column) const {
  const auto& tally = column.tally;
  const auto& requested = column.request.type;
  if (requested ? requested->kind == ColumnKind::timestamp : column.request.is_date) return time_type(column);
  ColumnType type{.kind = ColumnKind::string};
  if (requested) {
    type = *requested;
    if (type.kind == ColumnKind::number) {
      const auto why = fmt::format("is not a value of {}. Add it to na_values, or set another dtype", to_string(type));
      refuse(column, type.dtype == DType::boolean ? tally[word] : tally.any_of({word, boolean}), why);
      refuse_unclear_marks(column);
      refuse(column, tally.misfit, why);
    }
  } else if (is_text(tally)) {
    refuse_stray_word(column);
  } else if (tally[boolean].count > 0) {
    type = {.dtype = DType::boolean};
  } else if (tally.numbers().count + tally[missing].count > 0) {
    refuse_unclear_marks(column);
    type = inferred_number(column);
  }
  if (type.kind == ColumnKind::string) type.dtype = DType::int32;
  if (type.kind == ColumnKind::number && !is_float(type.dtype) && tally[missing].count > 0) {
    type.missing = std::max(type.missing, requested ? MissingAs::na : MissingAs::nan);
  }
  return type;
}

}  // namespace shoal
