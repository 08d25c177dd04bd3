#include "array/order/dispatch.hpp"

#include "array/api/blocks.hpp"
#include "array/api/lines.hpp"
#include "array/lower/exchange.hpp"
#include "array/order/chunk_steps.hpp"
#include "array/order/hash_steps.hpp"
#include "routines/gather/gather.hpp"

#include <shoal/elementwise.hpp>

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

// What a task holds for each element of a group, at most. Merging repeats takes a hash table.
constexpr double bytes_per_element = 24;
constexpr double bytes_per_merged_element = 48;
constexpr double max_group_elements = 1 << 27;

// A part is swollen if it has this many times its share, and is not small.
constexpr double swollen_ratio = 1.5;
constexpr std::int64_t small_part = 1 << 12;

Cuts groups_of(const Cuts& cuts, const Capacity& capacity, double most_elements, bool merges) {
  const auto bytes = merges ? bytes_per_merged_element : bytes_per_element;
  most_elements = std::min({most_elements, capacity.task_bytes() / bytes, max_group_elements});
  const auto pieces = subdivided(cuts, std::max<std::int64_t>(static_cast<std::int64_t>(most_elements), 1));
  return grouped({pieces}, {exchange_bounds(capacity, DType::int64).least_count, most_elements, max_gather_sources})[0];
}

// The counts have a row for each group, and a last column for what is not sent.
bool is_skewed(std::span<const std::int64_t> counts, const DispatchRule& rule) {
  Dims totals(rule.parts + 1);
  for (std::int64_t at = 0; at < std::ssize(counts); ++at) totals[at % (rule.parts + 1)] += counts[at];
  const auto share = std::max(rule.largest_share, 1 / static_cast<double>(rule.parts));
  const auto expected = static_cast<double>(std::reduce(totals.begin(), totals.end())) * share;
  const auto largest = std::ranges::max(totals);
  return largest > small_part && static_cast<double>(largest) > swollen_ratio * expected;
}

std::vector<std::int64_t> even_counts(const Cuts& groups, std::int64_t parts) {
  std::vector<std::int64_t> counts;
  for (const auto length : groups.lengths()) {
    for (std::int64_t part = 0; part < parts; ++part)
      counts.push_back(length * (part + 1) / parts - length * part / parts);
    counts.push_back(0);
  }
  return counts;
}

Partitioned sending_all(const Expr& keys, const Cuts& groups, const DispatchRule& rule) {
  return partitioned_in_chunks(rechunk(expression_of(rule.part_of(array_of(keys))), {groups}), rule.parts + 1);
}

Partitioned merging_repeats(const Expr& keys, const Cuts& groups, const DispatchRule& rule) {
  const auto in_groups = rechunk(keys, {groups});
  const auto chosen = equal_rows_in_chunks(in_groups, rule.keeps_last);
  const auto is_chosen = array_of(chosen) == array_of(index_along({groups}, 0));
  const auto parts = where(is_chosen, rule.part_of(array_of(in_groups)), rule.parts);
  auto sorted = partitioned_in_chunks(rechunk(expression_of(parts), {groups}), rule.parts + 1);
  Sources own(groups.count());
  for (std::int64_t group = 0; group < groups.count(); ++group) own[group] = {group, group + 1};
  sorted.places = gather(sorted.places, 0, chosen, own);
  return sorted;
}

}  // namespace

Dispatch::Dispatch(FirstRuns& runs, const Expr& keys, const DispatchRule& rule)
    : own_cuts_(keys->grid[0]), part_count_(rule.parts) {
  auto kept_keys = keys;
  const auto count = [&](bool merges) {
    order_ = places_ = nullptr;
    groups_ = groups_of(own_cuts_, runs.capacity(), rule.most_elements, merges);
    const auto sorted = (merges ? merging_repeats : sending_all)(kept_keys, groups_, rule);
    std::vector keep{sorted.order, sorted.places};
    if (kept_keys->as<expr::Stored>() == nullptr) keep.push_back(kept_keys);
    const auto [kept, values] = runs.run(keep, {sorted.counts});
    order_ = kept[0];
    places_ = kept[1];
    if (kept.size() > 2) kept_keys = kept[2];
    return values.empty() ? even_counts(groups_, rule.parts) : values[0].to_vector<std::int64_t>();
  };
  auto counts = count(rule.repeats == Repeats::merged);
  if (rule.repeats == Repeats::merged_if_skewed && is_skewed(counts, rule)) counts = count(true);
  pieces_ = without_empty_chunks(refine(own_cuts_, groups_));
  cut_into_parcels(order_, counts);
  packed_keys_ = packed(kept_keys);
}

void Dispatch::cut_into_parcels(const Expr& order, std::span<const std::int64_t> counts) {
  Dims all{0};  // the bounds of the parcels, and of what is not sent
  Dims chunks;  // of each parcel, among all
  for (std::int64_t group = 0; group < groups_.count(); ++group) {
    const auto first = std::ssize(parts_);
    for (std::int64_t part = 0; part <= part_count_; ++part) {
      const auto count = counts[group * (part_count_ + 1) + part];
      if (count == 0) continue;
      all.push_back(all.back() + count);
      if (part == part_count_) continue;
      chunks.push_back(std::ssize(all) - 2);
      parts_.push_back(part);
      pieces_of_parcels_.push_back(chunks_between(pieces_, groups_.start(group), groups_.start(group + 1)));
    }
    parcels_of_groups_.push_back({first, std::ssize(parts_)});
  }
  order_ = chunks_in_order(stored_in(order, {Cuts(std::move(all))}), chunks);
}

Expr Dispatch::packed(const Expr& values) const {
  return gather_within(rechunk(values, {pieces_}), 0, order_, pieces_of_parcels_);
}

Dispatch::ByPart Dispatch::by_part(const Expr& packed) const {
  Dims order(parts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int64_t parcel) { return parts_[parcel]; });
  Sources of_part;
  for (std::int64_t part = 0, end = 0; part < part_count_; ++part) {
    const auto first = end;
    while (end < std::ssize(order) && parts_[order[end]] == part) ++end;
    of_part.push_back({first, end});
  }
  return {chunks_in_order(packed, order), std::move(of_part)};
}

Expr Dispatch::unpacked(const Expr& answers, int axis) const {
  const auto& parcels = answers->grid[axis];
  const bool are_many =
      std::ranges::any_of(parcels_of_groups_, [](auto own) { return own[1] - own[0] > max_gather_sources; });
  Dims joined{0};
  for (const auto [first, end] : parcels_of_groups_) joined.push_back(parcels.start(end));
  Sources sources;
  for (std::int64_t piece = 0; piece < pieces_.count(); ++piece) {
    const auto group = groups_.find(pieces_.start(piece));
    sources.push_back(are_many ? ChunkSpan{group, group + 1} : parcels_of_groups_[group]);
  }
  const auto input = are_many ? rechunk(answers, with_cuts(answers->grid, axis, Cuts(std::move(joined)))) : answers;
  return rechunk(gather_within(input, axis, rechunk(places_, {pieces_}), sources),
                 with_cuts(answers->grid, axis, own_cuts_));
}

Array hashed_part(const Array& keys, std::int64_t parts) {
  constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
  const auto once = keys.astype(DType::int64).astype(DType::uint64) * odd;
  const auto twice = (once ^ (once >> 32)) * odd;
  return ((twice >> 32) * parts >> 32).astype(DType::int32);
}

Expr persisted(FirstRuns& runs, const Expr& array) {
  return array->as<expr::Stored>() != nullptr ? array : runs.run({array}, {}).kept[0];
}

}  // namespace shoal
