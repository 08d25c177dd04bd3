#include "array/relations/rows.hpp"

#include "array/api/blocks.hpp"
#include "array/order/key_table.hpp"
#include "array/order/mask.hpp"
#include "array/order/take.hpp"
#include "array/relations/relations.hpp"

#include <shoal/elementwise.hpp>

namespace shoal::relations {
namespace {

constexpr std::int64_t least_step = 5;

DataFrame rows_where(FirstRuns& runs, const DataFrame& frame, const Array& mask) {
  return with_rows(frame, selected_by(runs, mask, partitions_of(frame)).map);
}

ColumnNames or_all(const ColumnNames& subset, const DataFrame& frame) {
  return subset.all().empty() ? ColumnNames(frame.columns()) : subset;
}

}  // namespace

Array row_numbers(const Cuts& partitions) { return array_of(index_along({partitions}, 0)); }
const Cuts& cuts_of(const Array& rows) { return expression_of(rows)->grid[0]; }
Array in_cuts(const Array& rows, const Cuts& cuts) { return array_of(rechunk(expression_of(rows), {cuts})); }

Selected selected_by(FirstRuns& runs, const Array& mask, const Cuts& partitions) {
  const CountedMask counted(runs, expression_of(in_cuts(mask, partitions)));
  if (counted.count() == mask.size()) return {[](const Array& rows) { return rows; }, mask.size()};
  return {[counted, partitions](const Array& rows) { return counted.select(in_cuts(rows, partitions), 0); },
          counted.count()};
}

RowMap taking(const Array& rows) {
  return
      [rows](const Array& values) { return rows.size() == 0 ? slice(values, 0, 0, 0) : take_checked(values, rows, 0); };
}

std::optional<RowMap> sampling(const Cuts& partitions, std::int64_t count) {
  // An odd step is less likely to fall in with a period of the values.
  const auto step = partitions.length() / count | 1;
  if (step < least_step) return std::nullopt;
  const auto cuts = Cuts::regular(partitions.length() / step, std::max(partitions.longest() / 2, small_sample));
  return [step, cuts](const Array& values) {
    const auto sample = expression_of(slice(values, 0, 0, cuts.length(), step));
    return in_cuts(array_of(stored_in(sample, sample->grid)), cuts);
  };
}

Array sorting_order(const Columns& keys, const SortValuesOptions& options) {
  expr::Inputs inputs;
  for (const auto& digit : ordering_digits(keys, options)) inputs.push_back(expression_of(digit.sides[0]));
  const auto build = [](const expr::Inputs& ready, FirstRuns& runs) {
    Digits digits;
    for (const auto& digit : ready) digits.push_back({{array_of(digit)}});
    return expression_of(row_order(measured(runs, std::move(digits))));
  };
  return array_of(deferred(DType::int64, {partitions_of(keys[0])}, std::move(inputs), build));
}

Array is_first_of_its_code(FirstRuns& runs, const Array& codes, bool counts_from_end) {
  const KeyTable table(runs, codes, {.lookups = codes.size(), .expects_repeats = true, .keeps_last = counts_from_end});
  return table.find_own() == row_numbers(cuts_of(codes));
}

DataFrame filter(FirstRuns& runs, const DataFrame& frame, const Column& condition) {
  const auto type = condition.type();
  if (type.kind != ColumnKind::number || type.dtype != DType::boolean || condition.size() != frame.size()) {
    fail(Errc::invalid_argument, "filter: the condition must be {} bools, not {} of type {}", frame.size(),
         condition.size(), to_string(type));
  }
  const auto& parts = parts_of(condition);
  return rows_where(runs, frame, parts.is_valid ? parts.values && *parts.is_valid : parts.values);
}

DataFrame dropna(FirstRuns& runs, const DataFrame& frame, const DropnaOptions& options) {
  const bool needs_all = options.how == DropnaOptions::any;
  std::optional<Array> stays;
  for (const auto& column : key_columns("dropna", frame, or_all(options.subset, frame))) {
    if (column.type().kind != ColumnKind::unsupported && !may_be_missing(column)) {
      if (needs_all) continue;
      return frame;
    }
    stays = !stays ? column.notna() : needs_all ? *stays && column.notna() : *stays || column.notna();
  }
  return stays ? rows_where(runs, frame, *stays) : frame;
}

DataFrame drop_duplicates(FirstRuns& runs, const DataFrame& frame, const DropDuplicatesOptions& options) {
  const auto keys = key_columns("drop_duplicates", frame, or_all(options.subset, frame));
  if (frame.size() == 0) return frame;
  const auto codes = row_codes(runs, measured(runs, equality_digits({&keys, 1})))[0];
  auto stays = is_first_of_its_code(runs, codes, options.keep == DropDuplicatesOptions::last);
  if (options.keep == DropDuplicatesOptions::none) stays = stays && is_first_of_its_code(runs, codes, true);
  return rows_where(runs, frame, stays);
}

}  // namespace shoal::relations

namespace shoal {

DataFrame DataFrame::sort_values(const ColumnNames& by, const SortValuesOptions& options) const {
  const auto order = relations::sorting_order(relations::key_columns("sort_values", *this, by), options);
  return size() == 0 ? *this : with_rows(*this, relations::taking(order));
}

}  // namespace shoal
