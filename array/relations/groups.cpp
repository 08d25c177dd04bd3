#include "array/relations/groups.hpp"

#include "array/api/lines.hpp"
#include "array/order/by_key.hpp"
#include "array/order/key_table.hpp"
#include "array/relations/rows.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal::relations {
namespace {

// Every partition fills a table, so a table may have only so many slots for each of a partition's rows.
constexpr std::int64_t slots_per_row = 4;

// With so many rows for each group, a sample is likely to miss only a few groups.
constexpr double sampled_per_group = 5;

std::int64_t most_slots(const Cuts& partitions) {
  return std::max(small_chunk_elements, std::min(slots_per_row * partitions.longest(), partitions.length()));
}

Cuts table_cuts(std::int64_t slots, const Cuts& partitions) {
  return Cuts::regular(slots, std::max(partitions.longest(), small_chunk_elements));
}

bool has_floats(const Column& column) { return is_inexact(column.type().dtype); }

Columns rows_of_each(Columns columns, const RowMap& map) {
  for (auto& column : columns) column = with_rows(column, map);
  return columns;
}

// These take the rows of the keys, with their codes as a last column.
Columns distinct(FirstRuns& runs, const Columns& rows) {
  const auto codes = persisted(runs, rows.back().values());
  const auto firsts = selected_by(runs, is_first_of_its_code(runs, codes), cuts_of(codes));
  return persisted_columns(runs, rows_of_each(rows, firsts.map));
}

// The distinct rows of a sample that has most of the groups, unless that would need too many rows.
std::optional<Columns> sampled_groups(FirstRuns& runs, const Columns& rows) {
  for (auto count = small_sample; const auto sample_of = sampling(partitions_of(rows[0]), count);) {
    const auto sample = rows_of_each(rows, *sample_of);
    auto found = distinct(runs, sample);
    const auto [size, repeats] = std::pair(sample[0].size(), sample[0].size() - found[0].size());
    if (found[0].size() <= size / 3) return found;
    // Of s rows in g equal groups, about s^2 / 2g repeat another.
    const auto groups =
        static_cast<double>(size) * static_cast<double>(found[0].size()) / static_cast<double>(2 * repeats + 1);
    count = std::max(2 * count, static_cast<std::int64_t>(std::min<double>(sampled_per_group * groups, max_elements)));
  }
  return std::nullopt;
}

// The number of each code among those of the groups, or -1.
Array numbered(FirstRuns& runs, const Array& codes, const Columns& groups) {
  const auto found = KeyTable(runs, groups.back().values(), {.lookups = codes.size()}).find(runs, codes);
  return in_cuts(codes.size() <= INT32_MAX ? found.astype(DType::int32) : found, cuts_of(codes));
}

}  // namespace

Groups::Groups(FirstRuns& runs, const Columns& lazy_keys, bool dropna) {
  const auto keys = persisted_columns(runs, lazy_keys);
  const auto& partitions = partitions_of(keys[0]);
  const auto digits = measured(runs, equality_digits({&keys, 1}));
  double range = 1;
  for (const auto& digit : digits) range *= digit.range();
  const bool is_narrow = range <= static_cast<double>(most_slots(partitions)) && std::ranges::none_of(keys, has_floats);
  if (partitions.length() == 0) {
    keys_ = keys;
    slots_ = row_numbers(partitions);
  } else if (is_narrow) {
    use_keys_as_slots(keys, digits);
  } else {
    number_by_hashing(runs, keys, row_codes(runs, digits)[0]);
  }
  sizes_ = combined(KeyOp::count, slots_);

  std::optional<Array> is_used;
  if (is_narrow) is_used = (sizes_ = persisted(runs, sizes_)) > 0;
  for (const auto& key : keys_) {
    if (dropna && may_be_missing(key)) is_used = is_used ? *is_used && key.notna() : key.notna();
  }
  if (is_used) used_slots_ = selected_by(runs, *is_used, table_).map;
  keys_ = rows_of_each(keys_, used_slots_);

  if (keys_[0].size() == 0 || (is_narrow && (dropna || std::ranges::none_of(keys, may_be_missing)))) return;
  const auto in_order = taking(persisted(runs, sorting_order(keys_)));
  keys_ = rows_of_each(keys_, in_order);
  used_slots_ = [in_order, used = used_slots_](const Array& slots) { return in_order(used(slots)); };
}

Array Groups::combined(KeyOp op, const Array& values) const {
  return combined_by_key("groupby", op, in_cuts(values, cuts_of(slots_)), slots_, table_);
}

void Groups::use_keys_as_slots(const Columns& keys, const Digits& digits) {
  const auto& partitions = partitions_of(keys[0]);
  auto all = digits[0];
  for (const auto& next : std::span(digits).subspan(1)) all = packed(all, next);
  // A few unused slots cost less than a pass that subtracts the least key.
  const auto range = all.most - all.least + 1;
  const auto unused = all.least >= 0 && all.least <= std::max<std::int64_t>(range / 8, 1) ? all.least : 0;
  slots_ = in_cuts(all.least == unused ? all.sides[0] : all.sides[0].astype(DType::int64) - all.least, partitions);
  table_ = table_cuts(range + unused, partitions);

  auto rest = maximum(row_numbers(table_) - unused, 0);
  std::vector<Array> of_slots(digits.size());
  for (auto digit = digits.size(); digit-- > 0;) {
    const auto base = digits[digit].most - digits[digit].least + 1;
    of_slots[digit] = (digit == 0 ? rest : rest % base) + digits[digit].least;
    rest = floor_divide(rest, base);
  }
  for (auto left = std::span(of_slots); const auto& key : keys) {
    const std::size_t count = parts_of(key).is_valid ? 2 : 1;
    keys_.push_back(from_digits(key, left.first(count)));
    left = left.subspan(count);
  }
}

void Groups::number_by_hashing(FirstRuns& runs, const Columns& keys, const Array& codes) {
  auto rows = keys;
  rows.emplace_back(codes);
  const auto sampled = sampled_groups(runs, rows);
  auto groups = sampled ? *sampled : distinct(runs, rows);
  slots_ = persisted(runs, numbered(runs, codes, groups));
  if (const auto missed = sampled ? selected_by(runs, slots_ < 0, cuts_of(codes)) : Selected{{}, 0}; missed.count > 0) {
    const auto others = distinct(runs, rows_of_each(rows, missed.map));
    slots_ = persisted(
        runs, in_cuts(where(slots_ < 0, numbered(runs, codes, others) + groups[0].size(), slots_), cuts_of(codes)));
    for (std::size_t key = 0; key < keys.size(); ++key)
      groups[key] = concat_columns(std::array{groups[key], others[key]}, "groupby: the keys");
  }
  groups.pop_back();
  table_ = table_cuts(groups[0].size(), cuts_of(codes));
  keys_ = rows_of_each(groups, [&](const Array& all) { return in_cuts(all, table_); });
}

}  // namespace shoal::relations
