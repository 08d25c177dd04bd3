// Reductions of whole columns.
#include "array/api/broadcast.hpp"
#include "array/frame/column_access.hpp"
#include "array/frame/missing_values.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/indexing.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/reductions.hpp>
#include <shoal/sorting.hpp>
#include <shoal/statistics.hpp>

#include <array>
#include <cmath>

namespace shoal {
namespace {

Array count_of(const ColumnParts& parts) {
  const auto is_present = presence_of(parts);
  return is_present ? is_present->sum() : full({}, parts.values.size());
}

// The values, such that the missing ones would sort to that end. NaN stays, since sorts and extremes know it.
Array with_missing_at(const ColumnParts& parts, bool upper_end) {
  const auto dtype = parts.type.dtype;
  if (is_inexact(dtype)) return parts.values;
  if (dtype == DType::boolean) return values_or(parts, upper_end);
  const auto unused_bits = 64 - 8 * itemsize(dtype);
  if (is_signed_integer(dtype)) return values_or(parts, (upper_end ? INT64_MAX : INT64_MIN) >> unused_bits);
  return values_or(parts, upper_end ? UINT64_MAX >> unused_bits : 0);
}

Array distinct_count(const ColumnParts& parts) {
  const auto rows = parts.values.size();
  auto count = count_of(parts);
  if (rows <= 1) return count;
  const auto sorted = sort(with_missing_at(parts, true));
  const auto is_new = sorted[Slice{1, rows}] != sorted[Slice{0, rows - 1}];
  return (is_new && arange(1, rows, {.chunks = is_new.chunks()}) < count).sum() + (count > 0);
}

// Times round towards 1970, as in pandas.
Array towards_zero(const Array& floor, const Array& is_inexact) { return floor + (floor < 0 && is_inexact); }

// The exact sum may wrap around, but its difference from what a rough mean predicts is small.
Array mean_tick(const ColumnParts& parts) {
  constexpr double greatest = 0x1.fffffffffffffp62;
  const auto ticks = values_or(parts, 0);
  const auto count = maximum(count_of(parts), 1);
  const auto rough = minimum(ticks.astype(DType::float64).sum() / count, greatest).astype(DType::int64);
  const auto rest = ticks.sum() - rough * count;
  return towards_zero(rough + floor_divide(rest, count), rest % count != 0);
}

Array median_tick(const ColumnParts& parts) {
  const auto last = maximum(count_of(parts) - 1, 0);
  const auto middle = take(sort(with_missing_at(parts, true)), stack({last >> 1, (last + 1) >> 1}));
  const auto [a, b] = std::pair(middle[0], middle[1]);
  return towards_zero((a & b) + ((a ^ b) >> 1), ((a ^ b) & 1) != 0);
}

// For the results that have the column's type, and are missing if it has no value.
Column typical_value(const Column& column, Aggregate how) {
  auto parts = parts_of(column);
  if (column.size() == 0) {
    const bool is_plain = parts.type.kind == ColumnKind::number && parts.type.missing != MissingAs::na;
    return is_plain ? Column(full({1}, NAN)) : all_missing_like(column, Cuts::whole(1));
  }
  const auto value = how == Aggregate::min    ? nanmin(with_missing_at(parts, true))
                     : how == Aggregate::max  ? nanmax(with_missing_at(parts, false))
                     : how == Aggregate::mean ? mean_tick(parts)
                                              : median_tick(parts);
  const auto is_present = is_inexact(parts.type.dtype) ? Presence() : presence_of(parts);
  parts.values = expand_dims(value);
  parts.is_valid.reset();
  return column_of(only_where(std::move(parts), is_present ? is_present->any() : is_present));
}

Array statistic(const ColumnParts& parts, Aggregate how) {
  if (how == Aggregate::sum) return values_or(parts, false).sum();
  const bool needs_floats = parts.is_valid || parts.type.dtype == DType::boolean;
  const auto values = needs_floats ? converted(parts, DType::float64).values : parts.values;
  if (how == Aggregate::mean) return nanmean(values);
  if (how == Aggregate::var) return nanvar(values, {.ddof = 1});
  return how == Aggregate::std ? nanstd(values, {.ddof = 1}) : nanmedian(values);
}

Column described(const ColumnParts& parts) {
  const auto values = converted(parts, DType::float64).values;
  const auto moments = stack({count_of(parts), nanmean(values), nanstd(values, {.ddof = 1})});
  return column_of({{.missing = parts.type.missing}, concat({moments, nanquantile(values, {0, 0.25, 0.5, 0.75, 1})})});
}

}  // namespace

std::string_view to_string(Aggregate how) {
  constexpr std::array names{"sum", "count", "size", "mean", "var", "std", "min", "max", "median", "nunique"};
  return names.at(static_cast<std::size_t>(how));
}

Column Column::aggregate(Aggregate how) const {
  if (how == Aggregate::size) return full({1}, size());
  const auto& parts = supported_parts_of(*this);
  if (how == Aggregate::count) return expand_dims(count_of(parts));
  if (how == Aggregate::nunique) return expand_dims(distinct_count(parts));
  const bool is_central = how == Aggregate::mean || how == Aggregate::median;
  if (how == Aggregate::min || how == Aggregate::max || (is_central && parts.type.kind == ColumnKind::timestamp))
    return typical_value(*this, how);
  if (parts.type.kind != ColumnKind::number || (how == Aggregate::median && is_complex(parts.type.dtype)))
    fail(Errc::invalid_argument, "{} is not defined for a column of {}", to_string(how), to_string(parts.type));
  return column_of({parts.type, expand_dims(statistic(parts, how))});
}

DataFrame DataFrame::aggregate(Aggregate how) const {
  auto results = columns_of(*this);
  for (auto& named : results)
    named.second = naming_errors(named.first, named.second, [&] { return named.second.aggregate(how); });
  return from_columns(results);
}

DataFrame DataFrame::sum() const { return aggregate(Aggregate::sum); }
DataFrame DataFrame::mean() const { return aggregate(Aggregate::mean); }
DataFrame DataFrame::min() const { return aggregate(Aggregate::min); }
DataFrame DataFrame::max() const { return aggregate(Aggregate::max); }
DataFrame DataFrame::count() const { return aggregate(Aggregate::count); }

DataFrame DataFrame::describe() const {
  NamedColumns results{{"statistic", Column::strings({"count", "mean", "std", "min", "25%", "50%", "75%", "max"})}};
  for (const auto& [name, column] : columns_of(*this)) {
    const auto& parts = parts_of(column);
    if (parts.type.kind == ColumnKind::number && (is_integer(parts.type.dtype) || is_float(parts.type.dtype)))
      results.emplace_back(name, described(parts));
  }
  if (results.size() == 1) fail(Errc::invalid_argument, "describe: the frame has no column of real numbers");
  return from_columns(results);
}

}  // namespace shoal
