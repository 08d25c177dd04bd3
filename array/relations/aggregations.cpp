// Each aggregation of a group-by, from sums, counts and extremes by key.
#include "array/relations/aggregations.hpp"

#include "array/api/broadcast.hpp"
#include "array/order/keys.hpp"
#include "array/order/take.hpp"
#include "array/relations/rows.hpp"

#include <shoal/dtype_info.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/reductions.hpp>

#include <limits>

namespace shoal::relations {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

bool is_defined(Aggregate how, const ColumnType& type) {
  switch (how) {
    case Aggregate::count:
    case Aggregate::size:
    case Aggregate::nunique:
      return true;
    case Aggregate::min:
    case Aggregate::max:
      return !is_complex(type.dtype);
    case Aggregate::mean:
      return type.kind != ColumnKind::string;
    case Aggregate::median:
      return type.kind != ColumnKind::string && !is_complex(type.dtype);
    case Aggregate::sum:
      return type.kind == ColumnKind::number;
    case Aggregate::var:
    case Aggregate::std:
      return type.kind == ColumnKind::number && !is_complex(type.dtype);
  }
  return false;
}

}  // namespace

void check_aggregation(const std::string& name, const Column& column, Aggregate how) {
  if (column.type().kind == ColumnKind::unsupported || is_defined(how, column.type())) return;
  fail(Errc::invalid_argument, "groupby: column {:?} is of type {}, which has no {}", name, to_string(column.type()),
       to_string(how));
}

Aggregator::Aggregator(const Groups& groups, const Column& column)
    : groups_(groups), column_(column), parts_(parts_of(column)), dtype_(parts_.values.dtype()) {}

const Array& Aggregator::count() {
  if (count_) return *count_;
  if (is_float(dtype_)) return count_.emplace(groups_.combined(KeyOp::count, floats()));
  return count_.emplace(may_be_missing(column_) ? count_where(column_.notna()) : groups_.sizes());
}

const Array& Aggregator::total() {
  if (total_) return *total_;
  if (!is_complex(dtype_)) return total_.emplace(groups_.combined(KeyOp::nansum, floats()));
  const auto known = where(column_.notna(), parts_.values, 0);
  return total_.emplace(
      make_complex(groups_.combined(KeyOp::sum, real(known)), groups_.combined(KeyOp::sum, imag(known))));
}

Column Aggregator::sum() {
  if (is_inexact(dtype_)) return numbers(total().astype(dtype_));
  const auto known = parts_.is_valid ? where(*parts_.is_valid, parts_.values, false) : parts_.values;
  return numbers(groups_.combined(KeyOp::sum, known.astype(DType::int64)).astype(info(dtype_).accumulator));
}

// The deviations from the means take a second pass, in which nothing cancels.
Column Aggregator::variance(bool takes_root) {
  const auto& counts = count();
  const auto deviations = floats().astype(DType::float64) - take_checked(total() / counts, groups_.slots(), 0);
  const auto squares = groups_.combined(KeyOp::sum, where(column_.notna(), square(deviations), 0));
  const auto variances = where(counts > 1, squares / (counts - 1), missing);
  return average(takes_root ? sqrt(variances) : variances);
}

Column Aggregator::extreme(KeyOp op) {
  const auto identity = op == KeyOp::min ? infinity : -infinity;
  auto result = parts_;
  if (is_float(dtype_)) {
    const auto extremes = groups_.combined(op, where(column_.notna(), floats(), identity));
    result.values = where(count() > 0, extremes, missing).astype(dtype_);
    return column_of(std::move(result));
  }
  const auto keys = keys_of(parts_.values);
  auto wide = keys.astype(DType::int64);
  if (may_be_missing(column_)) wide = where(column_.notna(), wide, identity_of<std::int64_t>(op));
  result.values = values_of_keys(groups_.combined(op, wide).astype(keys.dtype()), dtype_);
  if (parts_.type.kind == ColumnKind::string) result.values = where(count() > 0, result.values, -1);
  if (parts_.is_valid) result.is_valid = count() > 0;
  return column_of(std::move(result));
}

// The rows are sorted by slot and by value, which puts a slot's missing values last.
Column Aggregator::median() {
  if (column_.size() == 0) return average(floats());
  const auto values = floats();
  const auto order = sorting_order({groups_.slots(), values});
  const auto& counts = count();
  const auto starts = cumulative_sum(groups_.sizes()) - groups_.sizes();
  const auto at = [&](const Array& offsets) {
    const auto rows = take_checked(order, clip(starts + offsets, 0, column_.size() - 1), 0);
    return take_checked(values, rows, 0).astype(DType::float64);
  };
  const auto [lower, upper] = std::pair(at((counts - 1) >> 1), at(counts >> 1));
  return average(where(counts == 0, missing, where((counts & 1) == 1, upper, (lower + upper) / 2)));
}

Array Aggregator::nunique(FirstRuns& runs) const {
  if (column_.size() == 0) return groups_.sizes();
  const Columns pairs{groups_.slots(), column_};
  const auto codes = row_codes(runs, measured(runs, equality_digits({&pairs, 1})))[0];
  return count_where(is_first_of_its_code(runs, codes) && column_.notna());
}

Array Aggregator::floats() const {
  if (is_float(dtype_)) return parts_.values.astype(widened(dtype_));
  const auto values = parts_.values.astype(DType::float64);
  return parts_.is_valid ? where(*parts_.is_valid, values, missing) : values;
}

Array Aggregator::count_where(const Array& condition) const {
  return groups_.combined(KeyOp::count, where(condition, condition.astype(DType::float32), missing));
}

Column Aggregator::numbers(const Array& values) const {
  return column_of({{.dtype = values.dtype(), .missing = parts_.type.missing}, values});
}

Column Aggregator::average(const Array& values) const {
  if (parts_.type.kind == ColumnKind::number) return numbers(is_inexact(dtype_) ? values.astype(dtype_) : values);
  return column_of({parts_.type, where(isnan(values), 0, values).astype(DType::int64), !isnan(values)});
}

Column Aggregator::of_slots(FirstRuns& runs, Aggregate how) {
  switch (how) {
    case Aggregate::sum:
      return sum();
    case Aggregate::count:
      return count();
    case Aggregate::size:
      return groups_.sizes();
    case Aggregate::mean:
      return average(total() / count());
    case Aggregate::var:
    case Aggregate::std:
      return variance(how == Aggregate::std);
    case Aggregate::min:
      return extreme(KeyOp::min);
    case Aggregate::max:
      return extreme(KeyOp::max);
    case Aggregate::median:
      return median();
    case Aggregate::nunique:
      return nunique(runs);
  }
  fail(Errc::invalid_argument, "groupby: there is no aggregation {}", static_cast<int>(how));
}

}  // namespace shoal::relations
