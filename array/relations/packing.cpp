// From digits to one integer for each row.
#include "array/order/key_table.hpp"
#include "array/order/take.hpp"
#include "array/relations/digits.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/sorting.hpp>

#include <algorithm>

namespace shoal::relations {
namespace {

// Below 2^63 by more than a double's rounding.
constexpr double max_range = 9e18;

std::int64_t exact_range(const Digit& digit) { return digit.most - digit.least + 1; }

// Replaces the lazy ones among the arrays, and fetches some values in the same run.
std::vector<HostArray> persist_in_place(FirstRuns& runs, std::vector<Array*> arrays, const std::vector<Expr>& fetch) {
  std::erase_if(arrays, [](const Array* array) { return expression_of(*array)->as<expr::Stored>() != nullptr; });
  if (arrays.empty() && fetch.empty()) return {};
  std::vector<Expr> keep(arrays.size());
  std::ranges::transform(arrays, keep.begin(), [](const Array* array) { return expression_of(*array); });
  auto [kept, values] = runs.run(std::move(keep), fetch);
  for (std::size_t array = 0; array < arrays.size(); ++array) *arrays[array] = array_of(kept[array]);
  return std::move(values);
}

// Each value becomes the number of the first side's first row that has it, or -1. Returns whether that has shown all
// of that side's values to differ.
bool renumber(FirstRuns& runs, Digit& digit) {
  const auto rows = digit.sides[0].size();
  if (digit.range() <= static_cast<double>(rows + 1)) return false;
  const KeyTable table(runs, persisted(runs, digit.sides[0]), {.lookups = digit.sides.back().size()});
  Digit numbers{{table.find_own()}, -1, rows - 1};
  if (digit.sides.size() > 1) numbers.sides.push_back(table.find(runs, digit.sides[1]));
  digit = std::move(numbers);
  return !table.has_repeats();
}

Array narrowed(const Digit& digit) {
  const bool is_narrow = digit.sides[0].dtype() == DType::int32 || digit.range() > INT32_MAX;
  return is_narrow ? digit.sides[0] : (digit.sides[0] - digit.least).astype(DType::int32);
}

}  // namespace

double Digit::range() const {
  return static_cast<double>(static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least)) + 1;
}

Columns persisted_columns(FirstRuns& runs, Columns columns) {
  std::vector<ColumnParts> parts;
  parts.reserve(columns.size());
  std::vector<Array*> arrays;
  for (const auto& column : columns) {
    auto& own = parts.emplace_back(parts_of(column));
    arrays.push_back(&own.values);
    if (own.is_valid) arrays.push_back(&*own.is_valid);
  }
  (void)persist_in_place(runs, std::move(arrays), {});
  std::ranges::transform(parts, columns.begin(), column_of);
  return columns;
}

Digits measured(FirstRuns& runs, Digits digits) {
  std::vector<Array*> arrays;
  std::vector<Expr> extremes;
  for (auto& digit : digits) {
    for (auto& side : digit.sides) {
      if (side.size() == 0) continue;
      extremes.insert(extremes.end(), {expression_of(side.min()), expression_of(side.max())});
      arrays.push_back(&side);
    }
  }
  if (extremes.empty()) return digits;
  const auto values = persist_in_place(runs, std::move(arrays), extremes);
  for (auto value = values.begin(); auto& digit : digits) {
    digit.least = values.empty() ? 0 : INT64_MAX;
    digit.most = values.empty() ? INT32_MAX : INT64_MIN;
    for (const auto& side : digit.sides) {
      if (side.size() == 0 || values.empty()) continue;
      digit.least = std::min(digit.least, (value++)->item<std::int64_t>());
      digit.most = std::max(digit.most, (value++)->item<std::int64_t>());
    }
  }
  return digits;
}

bool can_pack(const Digit& high, const Digit& low) {
  return high.range() == 1 || low.range() == 1 || high.range() * low.range() <= max_range;
}

Digit packed(const Digit& high, const Digit& low) {
  if (high.range() == 1) return low;
  if (low.range() == 1) return high;
  Digit both{{}, 0, exact_range(high) * exact_range(low) - 1};
  for (std::size_t side = 0; side < high.sides.size(); ++side) {
    const auto from_least = [side](const Digit& digit) { return digit.sides[side].astype(DType::int64) - digit.least; };
    const auto sum = from_least(high) * exact_range(low) + from_least(low);
    both.sides.push_back(both.most <= INT32_MAX ? sum.astype(DType::int32) : sum);
  }
  return both;
}

std::vector<Array> row_codes(FirstRuns& runs, const Digits& digits) {
  auto all = digits[0];
  for (auto next : std::span(digits).subspan(1)) {
    // Once all the rows of a single frame differ, no further digit can matter.
    if (!can_pack(all, next) && renumber(runs, all) && all.sides.size() == 1) break;
    if (!can_pack(all, next)) renumber(runs, next);
    if (!can_pack(all, next))
      fail(Errc::invalid_argument, "several wide keys can tell apart 3 billion rows, not {}", all.sides[0].size());
    all = packed(all, next);
  }
  for (auto& side : all.sides) side = persisted(runs, side);
  return all.sides;
}

// Stable sorts, from the digits that matter least to those that matter most.
Array row_order(const Digits& digits) {
  std::optional<Array> order;
  for (auto next = digits.rbegin(); next != digits.rend();) {
    auto keys = *next++;
    while (next != digits.rend() && can_pack(*next, keys)) keys = packed(*next++, keys);
    order = order ? take_checked(*order, argsort(take_checked(narrowed(keys), *order, 0)), 0) : argsort(narrowed(keys));
  }
  return *order;
}

}  // namespace shoal::relations
