// Rows travel to groups of partitions, so that the parcels grow with the pairs of workers and not of partitions. Each
// group is then sorted into its partitions where it lies.
#include "array/lower/exchange.hpp"
#include "array/order/chunk_steps.hpp"
#include "array/order/dispatch.hpp"
#include "array/relations/relations.hpp"
#include "array/relations/rows.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/reductions.hpp>

#include <algorithm>

namespace shoal::relations {
namespace {

constexpr std::int64_t max_partitions = 1 << 20;
// What sorting a group holds for each row.
constexpr double bytes_per_row = 48;

}  // namespace

DataFrame shuffle(FirstRuns& runs, const DataFrame& frame, const ColumnNames& on, const FrameOptions& options) {
  const auto keys = key_columns("shuffle", frame, on);
  const auto count = options.npartitions.value_or(frame.npartitions());
  if (count < 1 || count > max_partitions)
    fail(Errc::invalid_argument, "shuffle: npartitions must be from 1 to {}, not {}", max_partitions, count);
  if (frame.size() == 0 || count == 1) return frame.repartition(1);

  const auto codes = row_codes(runs, measured(runs, equality_digits({&keys, 1})))[0];
  const auto lazy_targets = hashed_part(codes, count);
  const auto [kept, values] = runs.run({expression_of(lazy_targets)}, {expression_of(bincount(lazy_targets, count))});
  Dims bounds{0};
  for (const auto rows : values[0].values<std::int64_t>()) bounds.push_back(bounds.back() + rows);
  const Cuts partitions(std::move(bounds));

  const auto capacity = runs.capacity();
  const auto for_memory = static_cast<double>(frame.size()) * bytes_per_row / capacity.task_bytes();
  const auto wanted =
      std::max(exchange_bounds(capacity, DType::int64).least_count, static_cast<std::int64_t>(for_memory) + 1);
  const auto per_group = std::max<std::int64_t>(count / wanted, 1);
  const auto group_of = [per_group](const Array& targets) { return floor_divide(targets, per_group); };
  const Dispatch dispatch(runs, kept[0], {ceil_div(count, per_group), group_of, Repeats::sent});
  Dims group_bounds{0};
  for (auto end = per_group; end < count + per_group; end += per_group)
    group_bounds.push_back(partitions.start(std::min(end, count)));
  const Grid groups{Cuts(std::move(group_bounds))};
  const auto in_groups = [&](const Expr& packed) { return rechunk(dispatch.by_part(packed).parcels, groups); };
  if (per_group == 1)
    return with_rows(frame,
                     [&](const Array& rows) { return array_of(in_groups(dispatch.packed(expression_of(rows)))); });

  const auto targets = expression_of(array_of(in_groups(dispatch.packed_keys())) % per_group);
  const auto order = rechunk(partitioned_in_chunks(rechunk(targets, groups), per_group).order, {partitions});
  Sources sources;
  for (std::int64_t partition = 0; partition < count; ++partition)
    sources.push_back({partition / per_group, partition / per_group + 1});
  return with_rows(frame, [&](const Array& rows) {
    return array_of(gather_within(in_groups(dispatch.packed(expression_of(rows))), 0, order, sources));
  });
}

}  // namespace shoal::relations
