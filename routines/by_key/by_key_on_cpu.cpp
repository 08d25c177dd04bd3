#include "routines/by_key/by_key.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace shoal {
namespace {

// A row must wait for the entry that the one before it has written. So rows take turns among copies of a small table.
constexpr std::int64_t copies = 4;
constexpr std::int64_t most_copied_rows = 512;
// The entries of a table that is longer than this are asked for some rows before they are needed.
constexpr std::int64_t most_cached_rows = 1 << 15;
constexpr std::int64_t ahead = 48;

// For a condition that has no pattern. Between doubles, a compiler would choose by a branch.
double chosen(bool condition, double if_true, double if_false) {
  const auto bits = std::bit_cast<std::uint64_t>(if_false);
  return std::bit_cast<double>(bits ^ ((bits ^ std::bit_cast<std::uint64_t>(if_true)) & -std::uint64_t{condition}));
}

// The loops are members of a copy of the call, which their writes cannot change.
template <KeyOp fixed_op, class Value, class Result, class Key>
struct Combining : ByKey {
  Result* entries() const { return static_cast<Result*>(table); }
  Key key(std::int64_t row) const { return static_cast<const Key*>(keys)[row]; }

  void add(Result& entry, std::int64_t at) const {
    if constexpr (fixed_op == KeyOp::nansum) {
      const double value = static_cast<const Value*>(values)[at];
      entry += chosen(std::isnan(value), 0, value);
    } else if constexpr (!is_additive(fixed_op) && std::is_floating_point_v<Value>) {
      const double value = static_cast<const Value*>(values)[at];
      const bool wins = fixed_op == KeyOp::min ? value < entry : value > entry;
      entry = chosen(std::isnan(value), value, chosen(wins, value, entry));
    } else {
      entry = combined(fixed_op, entry, keyed_term<Result>(fixed_op, static_cast<const Value*>(values), at));
    }
  }

  void into_copies() const {
    // The last row takes the keys that the table lacks.
    std::array<std::array<Result, copies>, most_copied_rows + 1> copied;
    for (std::int64_t to = 0; to <= length; ++to) copied[to].fill(identity_of<Result>(fixed_op));
    std::int64_t row = 0;
    for (; row + copies <= rows; row += copies) {
#pragma GCC unroll 4
      for (std::int64_t copy = 0; copy < copies; ++copy) add(copied[row_for(key(row + copy))][copy], row + copy);
    }
    for (; row < rows; ++row) add(copied[row_for(key(row))][0], row);
    for (std::int64_t to = 0; to < length; ++to) {
      for (const auto partial : copied[to]) entries()[to] = combined(fixed_op, entries()[to], partial);
    }
  }

  void into_one_column() const {
    const auto add_row = [&](std::int64_t row) {
      if (const auto to = row_for(key(row)); to != length) add(entries()[to], row);
    };
    std::int64_t row = 0;
    for (; length > most_cached_rows && row + ahead < rows; ++row) {
      const auto later = static_cast<std::uint64_t>(key(row + ahead)) - first_key;
      __builtin_prefetch(entries() + std::min<std::uint64_t>(later, length));
      add_row(row);
    }
    for (; row < rows; ++row) add_row(row);
  }

  void into_columns() const {
    for (std::int64_t row = 0; row < rows; ++row) {
      const auto to = row_for(key(row));
      if (to == length) continue;
      for (std::int64_t column = 0; column < columns; ++column)
        add(entries()[to * columns + column], row * columns + column);
    }
  }

  [[gnu::flatten]] static void run(const ByKey& by_key) {
    const Combining own{by_key};
    if (own.columns != 1) return own.into_columns();
    own.length <= most_copied_rows&& own.rows >= 16 * most_copied_rows ? own.into_copies() : own.into_one_column();
  }
};

template <KeyOp op, class Value, class Result>
void combine_rows(const ByKey& by_key) {
  by_key.has_wide_keys ? Combining<op, Value, Result, std::int64_t>::run(by_key)
                       : Combining<op, Value, Result, std::int32_t>::run(by_key);
}

}  // namespace

void by_key_on_cpu(Device& /*device*/, const ByKey& by_key) {
  *by_key.has_invalid_key = false;
  visit_keyed(by_key, [&]<class Value, class Result>(Value, Result) {
    auto* table = static_cast<Result*>(by_key.table);
    const auto count = by_key.length * by_key.columns;
    by_key.start != nullptr ? std::copy_n(static_cast<const Result*>(by_key.start), count, table)
                            : std::fill_n(table, count, identity_of<Result>(by_key.op));
    if constexpr (std::is_integral_v<Result>) {
      if (by_key.op == KeyOp::count) return combine_rows<KeyOp::count, Value, Result>(by_key);
    } else {
      if (by_key.op == KeyOp::nansum) return combine_rows<KeyOp::nansum, Value, Result>(by_key);
    }
    if constexpr (std::is_integral_v<Value> == std::is_integral_v<Result>) {
      if (by_key.op == KeyOp::min) return combine_rows<KeyOp::min, Value, Result>(by_key);
      if (by_key.op == KeyOp::max) return combine_rows<KeyOp::max, Value, Result>(by_key);
      combine_rows<KeyOp::sum, Value, Result>(by_key);
    }
  });
}

}  // namespace shoal
