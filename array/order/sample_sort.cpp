// A line that no task can hold, or that would leave workers idle, is sorted by an exchange (array/lower/exchange.hpp).
//
// A first run sorts each group of chunks, samples the groups for splitters, and counts the elements before each
// splitter. That cuts each group into a parcel for each part of the result. Each part is then joined and sorted again.
// Elements that equal a splitter are shared out in their order, so that ties neither swell a part nor change places.
#include "array/order/sample_sort.hpp"

#include "array/api/blocks.hpp"
#include "array/api/lines.hpp"
#include "array/lower/exchange.hpp"
#include "array/order/chunk_steps.hpp"

#include <algorithm>

namespace shoal {
namespace {

// From each group, for each part. A part is then at most a quarter larger than the average.
constexpr double samples_per_part = 8;

// One fewer than there are groups, for each line.
Expr splitters_of(const Expr& sorted, double most_samples) {
  const auto last = static_cast<int>(sorted->rank()) - 1;
  const auto groups = sorted->grid[last].count();
  const auto length = sorted->grid[last].length();
  const auto wanted = std::min(samples_per_part * static_cast<double>(groups * groups), most_samples);
  const auto stride = std::max<std::int64_t>(length / std::max(static_cast<std::int64_t>(wanted), groups), 1);
  const auto count = length / stride;
  const auto samples = slice(sorted, last, stride / 2, count, stride);
  const auto joined = rechunk(stored_in(samples, samples->grid), with_cuts(samples->grid, last, Cuts::whole(count)));
  return slice(sorted_in_chunks(joined), last, count / groups, groups - 1, count / groups);
}

SortedLines sorted_chunks(const Expr& keys, bool wants_indexes) {
  if (!wants_indexes) return {sorted_in_chunks(keys)};
  const auto indexes = argsorted_in_chunks(keys);
  return {taken_in_chunks(keys, indexes, static_cast<int>(keys->rank()) - 1), indexes};
}

// Where the groups of all the lines, one after the other, are cut, and which pieces make each part.
class ParcelPlan {
 public:
  // Both counts have a row for each group of each line, and a column for each splitter. A rehearsal has neither.
  ParcelPlan(Cuts groups, std::int64_t lines, std::span<const std::int64_t> before,
             std::span<const std::int64_t> not_after)
      : groups_(std::move(groups)), count_(groups_.count()) {
    const auto per_line = count_ * (count_ - 1);
    for (std::int64_t line = 0; line < lines; ++line) {
      add_line(before.empty() ? even_cuts()
                              : counted_cuts(before.subspan(line * per_line), not_after.subspan(line * per_line)));
    }
  }

  // `in_groups` in chunks that are the parts, with one axis.
  Expr exchanged(const Expr& in_groups) const {
    const auto flat = expression_of(array_of(in_groups).reshape({-1}));
    const auto parcels = chunks_in_order(stored_in(flat, {Cuts(sent_)}), order_);
    return rechunk(parcels, {Cuts(parts_)});
  }

 private:
  using GroupCuts = std::vector<Dims>;  // the bounds of the parcels within each group

  GroupCuts even_cuts() const {
    GroupCuts cuts(count_);
    for (std::int64_t group = 0; group < count_; ++group) {
      for (std::int64_t part = 0; part <= count_; ++part) cuts[group].push_back(groups_.length(group) * part / count_);
    }
    return cuts;
  }

  GroupCuts counted_cuts(std::span<const std::int64_t> before, std::span<const std::int64_t> not_after) const {
    GroupCuts cuts(count_, Dims{0});
    for (std::int64_t splitter = 0; splitter + 1 < count_; ++splitter) {
      const auto at = [&](std::int64_t group) { return group * (count_ - 1) + splitter; };
      auto missing = groups_.length() * (splitter + 1) / count_;
      for (std::int64_t group = 0; group < count_; ++group) missing -= before[at(group)];
      for (std::int64_t group = 0; group < count_; ++group) {
        const auto ties = std::clamp<std::int64_t>(missing, 0, not_after[at(group)] - before[at(group)]);
        cuts[group].push_back(before[at(group)] + ties);
        missing -= ties;
      }
    }
    for (std::int64_t group = 0; group < count_; ++group) cuts[group].push_back(groups_.length(group));
    return cuts;
  }

  void add_line(const GroupCuts& cuts) {
    std::vector<Dims> parcels_of_part(count_);
    for (const auto& bounds : cuts) {
      for (std::int64_t part = 0; part < count_; ++part) {
        if (bounds[part + 1] == bounds[part]) continue;
        parcels_of_part[part].push_back(std::ssize(sent_) - 1);
        sent_.push_back(sent_.back() + bounds[part + 1] - bounds[part]);
      }
    }
    for (const auto& parcels : parcels_of_part) {
      if (!parcels.empty()) parts_.push_back(parts_.back());
      for (const auto parcel : parcels) {
        order_.push_back(parcel);
        parts_.back() += sent_[parcel + 1] - sent_[parcel];
      }
    }
  }

  Cuts groups_;
  std::int64_t count_;  // of the groups of a line, and of its parts
  Dims sent_{0};        // the bounds of the parcels, by group
  Dims order_;          // those parcels by part
  Dims parts_{0};
};

}  // namespace

SortedLines sort_across_chunks(FirstRuns& runs, const Expr& keys, bool wants_indexes) {
  const auto capacity = runs.capacity();
  const auto last = static_cast<int>(keys->rank()) - 1;
  const auto& cuts = keys->grid[last];
  const auto lines = product(keys->shape()) / cuts.length();
  const GroupBounds bounds{ceil_div(exchange_bounds(capacity, keys->dtype).least_count, lines),
                           sortable_elements(capacity, keys->dtype, wants_indexes)};
  const auto groups = without_empty_chunks(grouped({cuts}, bounds)[0]);
  const auto in_groups = rechunk(keys, with_cuts(line_grid(keys->grid, last, 1), last, groups));
  auto first = sorted_chunks(in_groups, wants_indexes);
  if (groups.count() == 1) return first;

  std::vector keep{first.values};
  if (wants_indexes) keep.push_back(indexes_in_lines(first.indexes));
  const auto splitters = splitters_of(keep[0], bounds.most_elements);
  const auto [kept, counts] =
      runs.run(keep, {ranks_in_lines(keep[0], splitters, false), ranks_in_lines(keep[0], splitters, true)});
  const auto plan = counts.empty()
                        ? ParcelPlan(groups, lines, {}, {})
                        : ParcelPlan(groups, lines, counts[0].values<std::int64_t>(), counts[1].values<std::int64_t>());
  const auto parts = sorted_chunks(plan.exchanged(kept[0]), wants_indexes);
  const auto in_lines = [&](const Expr& flat) { return expression_of(array_of(flat).reshape(keys->shape())); };
  if (!wants_indexes) return {in_lines(parts.values)};
  return {in_lines(parts.values), in_lines(taken_in_chunks(plan.exchanged(kept[1]), parts.indexes, 0))};
}

}  // namespace shoal
