// The ways in which a GPU combines rows by key. The arguments alone choose one, and fix the order of its float sums.
// Each way adds at least one row to a table that has been started.
#pragma once

#include "routines/by_key/by_key.hpp"

#include <algorithm>

namespace shoal {

enum class KeyedWay : std::uint8_t { shared_counters, warp_tables, atomics, sorting };

// What a block can have without asking for more.
inline constexpr std::int64_t keyed_shared_bytes = 48 << 10;

inline KeyedWay keyed_way(const ByKey& by_key) {
  if (by_key.columns != 1 || by_key.length == 0) return KeyedWay::sorting;
  if (by_key.op == KeyOp::count)
    return by_key.length * 4 <= keyed_shared_bytes ? KeyedWay::shared_counters : KeyedWay::atomics;
  if (by_key.length * 8 <= keyed_shared_bytes) return KeyedWay::warp_tables;
  return is_float(by_key.dtype) && is_additive(by_key.op) ? KeyedWay::sorting : KeyedWay::atomics;
}

// The rows for which a warp has a table of its own. They are enough to pay for that table, and a large chunk has about
// as many spans as a large GPU runs at once.
inline std::int64_t warp_span_rows(const ByKey& by_key) {
  return (std::max({by_key.rows / 4096, by_key.length * 4, std::int64_t{1000}}) / 256 + 1) * 256;
}

inline std::int64_t warp_spans(const ByKey& by_key) {
  return (by_key.rows + warp_span_rows(by_key) - 1) / warp_span_rows(by_key);
}

void count_in_shared_counters(Device& device, const ByKey& by_key);
void combine_in_warp_tables(Device& device, const ByKey& by_key);
void combine_atomically(Device& device, const ByKey& by_key);
void combine_by_sorting(Device& device, const ByKey& by_key);

}  // namespace shoal
