#include "array/relations/matches.hpp"

#include "array/api/blocks.hpp"
#include "array/api/lines.hpp"
#include "array/order/chunk_steps.hpp"
#include "array/order/key_table.hpp"
#include "array/order/mask.hpp"
#include "array/order/sample_sort.hpp"
#include "array/order/take.hpp"
#include "array/relations/rows.hpp"

#include <shoal/differences.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/reductions.hpp>

#include <algorithm>
#include <bit>

namespace shoal::relations {
namespace {

// Where a join makes rows many times over, its partitions may grow within these bounds, to about so many.
constexpr std::int64_t least_grown_rows = 1 << 14;
constexpr std::int64_t most_grown_rows = 1 << 19;
constexpr std::int64_t grown_partitions = 256;

// In place of each -1, a number below `count`. They are spread, since all would otherwise ask one worker for one row.
Array or_any(const Array& found, std::int64_t count) {
  const auto scale = static_cast<double>(count) / static_cast<double>(std::max<std::int64_t>(found.size(), 1));
  const auto spread = (row_numbers(cuts_of(found)) * scale).astype(DType::int64);
  return where(found < 0, minimum(spread, count - 1), found);
}

Matches to_distinct_keys(FirstRuns& runs, const Array& found, std::int64_t building_rows, bool keeps_probing) {
  const auto matched = selected_by(runs, found >= 0, cuts_of(found));
  if (!keeps_probing || matched.count == found.size()) return {matched.map, matched.map(found)};
  return {.of_probing = [](const Array& rows) { return rows; },
          .building_rows = or_any(found, building_rows),
          .is_match = found >= 0};
}

// Repeats each row as often as its count says. `ends` are the persisted running sums of the counts.
RowMap repeating(const Array& ends, std::span<const std::int64_t> ends_of_partitions) {
  const auto partitions = cuts_of(ends);
  const auto grown = std::clamp(ends_of_partitions.back() / grown_partitions, least_grown_rows, most_grown_rows);
  if (ends_of_partitions.back() / std::max(partitions.longest(), grown) > max_graph_nodes / 4) {
    fail(Errc::invalid_argument, "merge: the result would have {} rows, because a key is common in both frames",
         ends_of_partitions.back());
  }
  Dims bounds{0};
  bounds.insert(bounds.end(), ends_of_partitions.begin(), ends_of_partitions.end());
  const Cuts whole(std::move(bounds));
  const auto cuts = subdivided(whole, std::max(partitions.longest(), grown));
  Sources sources;
  for (std::int64_t chunk = 0; chunk < cuts.count(); ++chunk) {
    const auto source = whole.find(cuts.start(chunk));
    sources.push_back({source, source + 1});
  }
  const auto rows = ranks_in_sources(expression_of(ends), index_along({cuts}, 0), sources);
  return [=](const Array& values) {
    return array_of(gather_within(expression_of(in_cuts(values, partitions)), 0, rows, sources));
  };
}

// The building side's rows in the order of their keys. A key's *run* in that order is one integer, which has the
// position of the run's first row above the bits of its length.
struct SortedRows {
  Array order;
  Array keys;  // which are distinct
  Array runs;  // of each of those
  int length_bits;
};

SortedRows sorted_rows(FirstRuns& runs, const Array& building) {
  const auto sorted = sort_across_chunks(runs, expression_of(building), true);
  const auto& grid = expression_of(building)->grid;
  const auto kept = arrays_of(runs.run({rechunk(sorted.values, grid), rechunk(sorted.indexes, grid)}, {}).kept);
  const auto firsts = run_starts(runs, kept[0]);
  const auto starts = firsts.indexes();
  const auto lengths = diff(starts, {.append = building.size()});
  const auto length_bits = std::countl_zero(static_cast<std::uint64_t>(building.size())) - 1;
  const auto packed =
      guarded(starts << length_bits | lengths, (lengths >> length_bits > 0).any(),
              fmt::format("merge: of {} rows, under 2^{} may have one key", building.size(), length_bits));
  return {kept[1], firsts.select(kept[0], 0), packed, length_bits};
}

bool has_repeats_in_a_sample(FirstRuns& runs, const Array& keys) {
  const auto sample_of = sampling(cuts_of(keys));
  return sample_of && KeyTable(runs, (*sample_of)(keys), {}).has_repeats();
}

// `found` has a run of the sorted rows, or -1.
Matches to_repeated_keys(FirstRuns& runs, const Array& found, const SortedRows& sorted, bool keeps_probing) {
  const auto partitions = without_empty_chunks(cuts_of(found));
  const auto counts = where(found < 0, keeps_probing ? 1 : 0, found & ((std::int64_t{1} << sorted.length_bits) - 1));
  const auto starts = or_any(found >> sorted.length_bits, sorted.order.size());
  const auto ends = in_cuts(cumulative_sum(counts), partitions);
  std::vector<std::int64_t> last_rows;
  for (std::int64_t chunk = 1; chunk <= partitions.count(); ++chunk) last_rows.push_back(partitions.start(chunk) - 1);
  const auto [kept, values] = runs.run(expressions_of(std::array{ends, starts - (ends - counts)}),
                                       expressions_of(std::array{take(ends, last_rows), (found < 0).any()}));
  const auto totals = values[0].values<std::int64_t>();
  if (totals.back() == 0) return to_distinct_keys(runs, found, sorted.order.size(), keeps_probing);

  Matches matches{repeating(array_of(kept[0]), totals), {}};
  const auto offsets = matches.of_probing(array_of(kept[1]));
  matches.building_rows = offsets + row_numbers(cuts_of(offsets));
  // Each column is sorted before its rows are repeated, unless few of them match.
  if (totals.back() >= sorted.order.size() / 2) {
    matches.building_order = sorted.order;
  } else {
    matches.building_rows = take_checked(sorted.order, matches.building_rows, 0);
  }
  if (keeps_probing && values[1].item<bool>()) matches.is_match = matches.of_probing(found >= 0);
  return matches;
}

}  // namespace

Matches match(FirstRuns& runs, const Array& building, const Array& probing, const MatchOptions& options) {
  std::optional<KeyTable> table;
  if (probing.size() == 0 || !has_repeats_in_a_sample(runs, building))
    table.emplace(runs, building, KeyTableOptions{.lookups = probing.size()});
  std::optional<SortedRows> sorted;
  if (!table || (table->has_repeats() && probing.size() > 0)) {
    table.reset();
    sorted = sorted_rows(runs, building);
    table.emplace(runs, sorted->keys, KeyTableOptions{.lookups = probing.size(), .payloads = sorted->runs});
  }
  const auto found = persisted(runs, in_cuts(table->find(runs, probing), cuts_of(probing)));
  // What `found` is for a probing row that matches each building row.
  auto own = row_numbers(cuts_of(building));
  if (sorted && options.keeps_building) own = persisted(runs, table->find(runs, building));
  table.reset();

  auto matches = sorted ? to_repeated_keys(runs, found, *sorted, options.keeps_probing)
                        : to_distinct_keys(runs, found, building.size(), options.keeps_probing);
  if (!options.keeps_building || building.size() == 0) return matches;
  const KeyTable hits(runs, found, {.lookups = building.size(), .expects_repeats = options.builds_on_few});
  const auto unmatched = selected_by(runs, hits.find(runs, own) < 0, cuts_of(building));
  if (unmatched.count > 0) matches.of_unmatched = unmatched.map;
  return matches;
}

}  // namespace shoal::relations
