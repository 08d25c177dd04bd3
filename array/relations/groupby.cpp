#include "array/relations/aggregations.hpp"
#include "array/relations/relations.hpp"
#include "array/relations/rows.hpp"

#include <map>
#include <set>

namespace shoal::relations {
namespace {

NamedColumns named_keys(const ColumnNames& names, const Groups& groups) {
  NamedColumns columns;
  for (const auto& name : names.all()) columns.emplace_back(name, groups.keys()[columns.size()]);
  return columns;
}

std::string name_of(const Aggregation& aggregation) {
  if (!aggregation.name.empty()) return aggregation.name;
  return aggregation.column.empty() && aggregation.how == Aggregate::size ? "size" : aggregation.column;
}

void check(const DataFrame& frame, const ColumnNames& keys, const std::vector<Aggregation>& aggregations) {
  std::set<std::string> names(keys.all().begin(), keys.all().end());
  for (const auto& aggregation : aggregations) {
    if (aggregation.how != Aggregate::size || !aggregation.column.empty())
      check_aggregation(aggregation.column, frame.column(aggregation.column), aggregation.how);
    if (names.insert(name_of(aggregation)).second) continue;
    fail(Errc::invalid_argument, "groupby: two columns of the result would be named {:?}; give the {} another name",
         name_of(aggregation), to_string(aggregation.how));
  }
}

}  // namespace

DataFrame groupby(FirstRuns& runs, const DataFrame& frame, const ColumnNames& keys,
                  const std::vector<Aggregation>& aggregations, const GroupbyOptions& options) {
  check(frame, keys, aggregations);
  const Groups groups(runs, key_columns("groupby", frame, keys), options.dropna);
  auto columns = named_keys(keys, groups);
  std::map<std::string, Aggregator> aggregators;
  const auto of_slots = [&](const std::string& input, Aggregate how) -> Column {
    if (how == Aggregate::size) return groups.sizes();
    return aggregators.try_emplace(input, groups, frame.column(input)).first->second.of_slots(runs, how);
  };
  for (const auto& aggregation : aggregations)
    columns.emplace_back(name_of(aggregation), groups.of_groups(of_slots(aggregation.column, aggregation.how)));
  return DataFrame::from_columns(columns);
}

DataFrame value_counts(FirstRuns& runs, const DataFrame& frame, const ColumnNames& columns,
                       const ValueCountsOptions& options) {
  const Groups groups(runs, key_columns("value_counts", frame, columns), options.dropna);
  const auto counts = groups.of_groups(groups.sizes());
  auto named = named_keys(columns, groups);
  named.emplace_back("count", counts);
  const auto result = DataFrame::from_columns(named);
  const auto first_rows = groups.of_groups(groups.combined(KeyOp::min, row_numbers(partitions_of(frame))));
  return with_rows(result,
                   taking(options.sort ? sorting_order({counts, first_rows}, {.ascending = {options.ascending, true}})
                                       : sorting_order({first_rows})));
}

}  // namespace shoal::relations
