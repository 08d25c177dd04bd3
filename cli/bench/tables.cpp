#include "cli/bench/tables.hpp"

#include "cli/bench/verify_tables.hpp"
#include "core/ir/dims.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/random.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace shoal::cli {
namespace {

struct Layout {
  Layout(const TableProblem& problem, std::int64_t usual_partition_rows, std::int64_t usual_partitions)
      : partition_rows(problem.partition_rows.value_or(usual_partition_rows)),
        rows(problem.rows.value_or(partition_rows * usual_partitions)) {}

  ArrayOptions options() const { return {.chunks = partition_rows}; }
  // At least one row.
  std::int64_t share(double fraction) const {
    return std::max<std::int64_t>(std::llround(fraction * static_cast<double>(rows)), 1);
  }
  Array payload(RandomState& random) const { return remainder(random.permutation(rows, options()), partition_rows); }
  std::string text() const {
    const auto partitions = ceil_div(rows, partition_rows);
    return fmt::format("{} rows in {} partition{}", rows, partitions, partitions == 1 ? "" : "s");
  }

  std::int64_t partition_rows;
  std::int64_t rows;
};

std::vector<Array> values_of(const DataFrame& frame) {
  std::vector<Array> arrays;
  for (const auto& name : frame.columns()) arrays.push_back(frame.column(name).values());
  return arrays;
}

Evaluated persisted(const Client& client, const DataFrame& frame) { return {.kept = values_of(client.persist(frame))}; }

}  // namespace

Prepared merge_tables(const Client& client, const Problem& problem) {
  const Layout layout(problem.table, 1'000'000, std::ssize(client.info().workers));
  const auto matches = layout.share(problem.table.frac_match);
  RandomState random(42);
  const auto shuffled = [&] { return random.permutation(layout.rows, layout.options()); };
  const auto left = client.persist(DataFrame({{"key", shuffled()}, {"payload", layout.payload(random)}}));
  const auto rank = shuffled();
  const auto keys = where(rank < matches, shuffled(), rank + layout.rows);
  const auto right = client.persist(DataFrame({{"key", keys}, {"payload", layout.payload(random)}}));
  return {.iterate = [=] { return persisted(client, client.merge(left, right, {.on = "key"})); },
          .verify =
              [=](const Evaluated& result) {
                verify_joined(client, values_of(left), values_of(right), matches, result.kept);
              },
          .table = fmt::format("two tables of {}, of which {} match", layout.text(), matches)};
}

Prepared group_table(const Client& client, const Problem& problem) {
  const Layout layout(problem.table, 1'000'000, 100);
  const auto keys = layout.share(problem.table.unique_ratio);
  RandomState random(42);
  const auto table = client.persist(DataFrame({{"key", random.integers(0, keys, {layout.rows}, layout.options())},
                                               {"int64", layout.payload(random)},
                                               {"float64", layout.payload(random).astype(DType::float64)}}));
  const std::vector<Aggregation> aggregations{
      {"int64", Aggregate::max, "max"}, {"int64", Aggregate::count, "count"}, {"float64", Aggregate::mean, "mean"}};
  return {.iterate = [=] { return persisted(client, client.groupby(table, "key", aggregations)); },
          .verify = [=](const Evaluated& result) { verify_grouped(client, values_of(table), keys, result.kept); },
          .table = fmt::format("{}, with up to {} keys", layout.text(), keys)};
}

// Distinct keys would be right in any partition. So every hundredth key is rounded to a grid, where it meets others.
Prepared shuffle_table(const Client& client, const Problem& problem) {
  const Layout layout(problem.table, (1 << 20) / 8, 100);
  const auto steps = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(ceil_div(layout.rows, 400))));
  const auto distinct = RandomState(42).uniform(0, 1, {layout.rows}, layout.options());
  const auto is_rounded = remainder(arange(layout.rows, layout.options()), 100) == 0;
  const auto table =
      client.persist(DataFrame({{"data", where(is_rounded, floor(distinct * steps) / steps, distinct)}}));
  return {.iterate = [=] { return persisted(client, client.shuffle(table, "data")); },
          .verify = [=](const Evaluated& result) { verify_shuffled(client, table["data"], steps, result.kept.at(0)); },
          .table = layout.text()};
}

}  // namespace shoal::cli
