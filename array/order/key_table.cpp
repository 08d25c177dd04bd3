#include "array/order/key_table.hpp"

#include "array/api/blocks.hpp"
#include "array/order/hash_steps.hpp"

#include <shoal/elementwise.hpp>

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

// What the task that builds a table holds for each row, with a margin for a part that comes out larger than planned.
constexpr double bytes_per_row = 64;
// A table of so few rows is never worth an exchange.
constexpr std::int64_t few_rows = 1 << 14;

std::int64_t parts_for(std::int64_t rows, std::int64_t lookups, const Capacity& capacity) {
  const auto for_memory =
      static_cast<std::int64_t>(std::ceil(static_cast<double>(rows) * bytes_per_row / capacity.task_bytes()));
  // A row of the table has about twice the bytes of a key and its answer.
  const bool may_travel = capacity.workers == 1 || rows <= few_rows || 2 * rows <= lookups / capacity.workers;
  if (for_memory <= 1 && may_travel) return 1;
  return ceil_div(for_memory, capacity.workers) * capacity.workers;
}

}  // namespace

KeyTable::KeyTable(FirstRuns& runs, const Array& keys, const KeyTableOptions& options)
    : keys_(expression_of(keys)),
      keeps_last_(options.keeps_last),
      parts_(parts_for(keys.size(), options.lookups, runs.capacity())) {
  const auto given = options.payloads ? rechunk(expression_of(*options.payloads), keys_->grid) : nullptr;
  HashTables made;
  if (parts_ == 1) {
    made = hash_tables(keys_, given, {{0, keys_->grid[0].count()}}, keeps_last_);
  } else {
    dispatch_.emplace(runs, keys_, rule(options.expects_repeats ? Repeats::merged : Repeats::merged_if_skewed));
    const auto rows = array_of(index_along(keys_->grid, 0));
    const auto payloads = dispatch_->packed(given ? given : expression_of(keeps_last_ ? keys.size() - 1 - rows : rows));
    const auto [parcels, of_part] = dispatch_->by_part(dispatch_->packed_keys());
    made = hash_tables(parcels, dispatch_->by_part(payloads).parcels, of_part, false);
  }
  const auto [kept, values] = runs.run({made.tables}, {expression_of(array_of(made.has_repeats).any())});
  tables_ = kept[0];
  has_repeats_ = (!values.empty() && values[0].item<bool>()) || (dispatch_ && dispatch_->has_merged_any());
}

Array KeyTable::find(FirstRuns& runs, const Array& keys) const {
  if (keys.size() == 0) return keys.astype(DType::int64);
  if (parts_ == 1) return found_whole(expression_of(keys));
  return found_through(Dispatch(runs, expression_of(keys), rule(Repeats::merged_if_skewed)));
}

Array KeyTable::find_own() const { return dispatch_ ? found_through(*dispatch_) : found_whole(keys_); }

DispatchRule KeyTable::rule(Repeats repeats) const {
  return {parts_, [parts = parts_](const Array& keys) { return hashed_part(keys, parts); }, repeats, keeps_last_};
}

Array KeyTable::found_whole(const Expr& keys) const {
  return as_rows(found_in(tables_, keys, Dims(keys->grid[0].count())));
}

Array KeyTable::found_through(const Dispatch& dispatch) const {
  return as_rows(dispatch.unpacked(found_in(tables_, dispatch.packed_keys(), dispatch.parts_of_parcels()), 0));
}

Array KeyTable::as_rows(const Expr& payloads) const {
  const auto found = array_of(payloads);
  return keeps_last_ ? where(found < 0, found, keys_->grid[0].length() - 1 - found) : found;
}

}  // namespace shoal
