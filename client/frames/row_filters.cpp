#include "client/frames/row_filters.hpp"

#include "array/frame/column_parts.hpp"
#include "core/ir/dtype_table.hpp"

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

// It holds every int64, uint64 and double exactly.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);
__extension__ using Nanoseconds = __int128;

template <class T>
struct Interval {
  T least, most;
};

// Whether some value of the one compares so with some value of the other.
template <class T>
bool may_compare(Comparison how, const Interval<T>& a, const Interval<T>& b) {
  switch (how) {
    case Comparison::equal:
      return a.least <= b.most && b.least <= a.most;
    case Comparison::not_equal:
      return a.least != b.most || b.least != a.most;
    case Comparison::less:
      return a.least < b.most;
    case Comparison::less_equal:
      return a.least <= b.most;
    case Comparison::greater:
      return a.most > b.least;
    case Comparison::greater_equal:
      return a.most >= b.least;
  }
  return true;
}

// The number, and what a comparison in this dtype makes of it.
Interval<Exact> with_rounding(const Scalar& number, DType dtype) {
  const auto exact = number.as<Exact>();
  auto rounded = exact;
  if (dtype == DType::float64) rounded = number.as<double>();
  if (dtype == DType::float32) rounded = static_cast<float>(number.as<double>());
  if (dtype == DType::float16) rounded = static_cast<float>(number.as<Float16>());
  return {std::min(exact, rounded), std::max(exact, rounded)};
}

bool may_compare_numbers(Comparison how, const Scalar& least, const Scalar& most, DType dtype, const Scalar& number) {
  if (is_complex(number.dtype()) || std::isnan(least.as<double>()) || std::isnan(most.as<double>())) return true;
  const auto common = is_float(dtype) || !is_float(number.dtype()) ? dtype : DType::float64;
  return may_compare<Exact>(how, {with_rounding(least, common).least, with_rounding(most, common).most},
                            with_rounding(number, common));
}

Nanoseconds nanoseconds_of(const Literal& literal) {
  constexpr std::array<std::int64_t, 4> in_a_tick{1'000'000'000, 1'000'000, 1'000, 1};
  const auto [ticks, unit] = std::get<Timestamp>(literal.value());
  return Nanoseconds{ticks} * in_a_tick.at(static_cast<std::size_t>(unit));
}

// A value of another kind than the column's rules nothing out. The comparison of the rows says what it means.
bool may_hold(Comparison how, const ValueBounds& bounds, DType dtype, const Literal& literal) {
  const auto& least = bounds.least.value();
  const auto& most = bounds.most.value();
  if (least.index() != literal.value().index()) return true;
  if (const auto* number = std::get_if<Scalar>(&literal.value()))
    return may_compare_numbers(how, std::get<Scalar>(least), std::get<Scalar>(most), dtype, *number);
  if (const auto* text = std::get_if<std::string>(&literal.value()))
    return may_compare<std::string_view>(how, {std::get<std::string>(least), std::get<std::string>(most)},
                                         {*text, *text});
  const auto time = nanoseconds_of(literal);
  return may_compare<Nanoseconds>(how, {nanoseconds_of(bounds.least), nanoseconds_of(bounds.most)}, {time, time});
}

Column rows_passing_one(const RowFilter& filter, const Column& column) {
  const auto& [name, how, values] = filter;
  if (values.empty() || (how == Comparison::equal && values.size() > 1)) return column.isin(values) & column.notna();
  auto any = Column::compare(how, column, values[0]);
  for (const auto& value : std::span(values).subspan(1)) any = any | Column::compare(how, column, value);
  return any & column.notna();
}

// A list of values that a column must not have comes as a filter for each, and is looked up in one step.
Column rows_passing_all(std::span<const RowFilter> filters, const DataFrame& frame, const Column& everywhere) {
  auto all = everywhere;
  std::map<std::string, std::vector<Literal>> excluded;
  for (const auto& filter : filters) {
    if (filter.how == Comparison::not_equal && filter.values.size() == 1) {
      excluded[filter.column].push_back(filter.values[0]);
    } else {
      all = all & rows_passing_one(filter, frame.column(filter.column));
    }
  }
  for (const auto& [name, values] : excluded) {
    const auto column = frame.column(name);
    all = all & (values.size() == 1 ? column != values[0] : !column.isin(values)) & column.notna();
  }
  return all;
}

}  // namespace

std::set<std::string> filtered_columns(const ReadParquetOptions& options) {
  std::set<std::string> names;
  for (const auto& filter : options.filters) names.insert(filter.column);
  for (const auto& list : options.any_filters) {
    for (const auto& filter : list) names.insert(filter.column);
  }
  return names;
}

bool may_pass(const ReadParquetOptions& options, const std::function<KnownValues(const std::string& column)>& known) {
  const auto one_may = [&](const RowFilter& filter) {
    const auto values = known(filter.column);
    return !values.are_all_missing && std::ranges::any_of(filter.values, [&](const Literal& literal) {
      return !values.bounds || may_hold(filter.how, *values.bounds, values.dtype, literal);
    });
  };
  const auto all_may = [&](const std::vector<RowFilter>& list) { return std::ranges::all_of(list, one_may); };
  return all_may(options.filters) && (options.any_filters.empty() || std::ranges::any_of(options.any_filters, all_may));
}

Column passing_rows(const ReadParquetOptions& options, const DataFrame& frame) {
  const auto partitions = partitions_of(frame);
  const auto filled = [&](bool value) {
    return Column(array_of(constant(value ? 1 : 0, DType::boolean, {partitions})));
  };
  auto any = filled(options.any_filters.empty());
  for (const auto& list : options.any_filters) any = any | rows_passing_all(list, frame, filled(true));
  return rows_passing_all(options.filters, frame, any);
}

}  // namespace shoal
