#pragma once

#include "routines/base/warp_peers.cuh"
#include "routines/by_key/by_key.hpp"

namespace shoal {

// The rows of one column that a warp loads before it waits for any. A lane has every 32nd of them.
template <class Result>
struct RowBatch {
  static constexpr int per_lane = 8;
  static constexpr unsigned rows = per_lane * lanes_per_warp;

  // NOLINTBEGIN(modernize-avoid-c-arrays)
  unsigned targets[per_lane];  // rows of the table, or its length for none
  Result terms[per_lane];

  // `first` is below `end`, and the rows from `end` on get no target.
  template <class Value, class Key>
  __device__ void load(const ByKey& by_key, KeyOp op, unsigned first, unsigned end) {
    Key keys[per_lane];
    Value values[per_lane]{};
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      const unsigned row = min(first + i * lanes_per_warp + own_lane(), end - 1);
      keys[i] = static_cast<const Key*>(by_key.keys)[row];
      if (!std::is_integral_v<Value> || op != KeyOp::count) values[i] = static_cast<const Value*>(by_key.values)[row];
    }
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      const bool is_inside = first + i * lanes_per_warp + own_lane() < end;
      targets[i] = static_cast<unsigned>(is_inside ? by_key.row_for(keys[i]) : by_key.length);
      terms[i] = keyed_term<Result>(op, values, i);
    }
  }

  // Combines the terms that lanes have for the same target, and calls add(target, result) in one of those lanes. The
  // whole warp calls this, and each call of `add` sees what the earlier ones wrote.
  template <class Add>
  __device__ void add_distinct(const ByKey& by_key, KeyOp op, Add add) const {
    const auto length = static_cast<unsigned>(by_key.length);
    unsigned peers[per_lane];
    find_peers(targets, 32 - __clz(static_cast<int>(length)), peers);
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      const Result result = fold_peers(peers[i], terms[i], [op](Result a, Result b) { return combined(op, a, b); });
      if (is_first_of(peers[i]) && targets[i] < length) add(targets[i], result);
      __syncwarp();
    }
  }
  // NOLINTEND(modernize-avoid-c-arrays)
};

// Calls visitor(Value{}, Result{}, Key{}).
template <class Visitor>
void visit_keyed_with_keys(const ByKey& by_key, Visitor visitor) {
  visit_keyed(by_key, [&](auto value, auto result) {
    by_key.has_wide_keys ? visitor(value, result, std::int64_t{}) : visitor(value, result, std::int32_t{});
  });
}

}  // namespace shoal
