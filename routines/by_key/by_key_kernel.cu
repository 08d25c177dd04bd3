// Atomic additions would come in another order on every run, so a GPU sorts the rows by key instead. A thread then
// combines each run of equal keys in a span of rows. The runs at the span's two ends may go on beyond it, so they
// become rows of the next level, which is 16 times shorter.
#include "routines/base/items.cuh"
#include "routines/by_key/by_key.hpp"
#include "routines/sort/gpu_sorts.hpp"

#include <bit>

namespace shoal {
namespace {

constexpr int span_rows = 32;

template <class Result>
struct StartTable {
  ByKey by_key;
  Result identity;

  __host__ __device__ std::int64_t items() const { return by_key.length * by_key.columns; }
  __device__ void run(std::int64_t item) const {
    static_cast<Result*>(by_key.table)[item] =
        by_key.start != nullptr ? static_cast<const Result*>(by_key.start)[item] : identity;
  }
};

struct FindRows {
  ByKey by_key;
  std::uint32_t* rows;

  __host__ __device__ std::int64_t items() const { return by_key.rows; }
  __device__ void run(std::int64_t item) const {
    rows[item] = by_key.row_for(by_key.has_wide_keys ? static_cast<const std::int64_t*>(by_key.keys)[item]
                                                     : static_cast<const std::int32_t*>(by_key.keys)[item]);
  }
};

template <class Value>
struct CombineSpans {
  using Result = KeyedResult<Value>;

  ByKey by_key;
  Result identity;
  std::int64_t rows;
  const std::uint32_t* keys;       // sorted rows of the table
  const std::uint32_t* positions;  // of each among the values, or null if they are in that order
  const Value* values;
  std::uint32_t* next_keys = nullptr;  // null at the last level
  Result* next_values = nullptr;

  __host__ __device__ std::int64_t spans() const { return (rows + span_rows - 1) / span_rows; }
  __host__ __device__ std::int64_t items() const { return spans() * by_key.columns; }

  __device__ void run(std::int64_t item) const {
    const auto columns = by_key.columns;
    const auto span = item / columns;
    const auto column = item % columns;
    const auto end = min(rows, (span + 1) * span_rows);
    const auto hand_on = [&](int side, std::uint32_t key, Result result) {
      if (column == 0) next_keys[2 * span + side] = key;
      next_values[(2 * span + side) * columns + column] = result;
    };
    bool is_first_run = true;
    Result result = identity;
    for (auto row = span * span_rows; row < end; ++row) {
      const auto key = keys[row];
      result =
          combined<Result>(by_key.op, result, values[(positions != nullptr ? positions[row] : row) * columns + column]);
      if (row + 1 < end && keys[row + 1] == key) continue;
      if (next_keys != nullptr && (is_first_run || row + 1 == end)) {
        hand_on(is_first_run ? 0 : 1, key, result);
        if (is_first_run && row + 1 == end) hand_on(1, key, identity);
      } else if (key < by_key.length) {
        auto& entry = static_cast<Result*>(by_key.table)[key * columns + column];
        entry = combined(by_key.op, entry, result);
      }
      is_first_run = false;
      result = identity;
    }
  }
};

template <class Value>
void combine_levels(Device& device, Workspace& workspace, CombineSpans<Value> level) {
  using Result = KeyedResult<Value>;
  if (level.spans() == 1) return launch_items(device, level);
  level.next_keys = workspace.take<std::uint32_t>(2 * level.spans());
  level.next_values = workspace.take<Result>(2 * level.items());
  launch_items(device, level);
  combine_levels<Result>(
      device, workspace,
      {level.by_key, level.identity, 2 * level.spans(), level.next_keys, nullptr, level.next_values});
}

}  // namespace

void by_key_on_gpu(Device& device, const ByKey& by_key) {
  zero_on_gpu(device, by_key.has_invalid_key, 1);
  visit_keyed(by_key.dtype, [&]<class Value>(Value) {
    const auto identity = identity_of<KeyedResult<Value>>(by_key.op);
    launch_items(device, StartTable<KeyedResult<Value>>{by_key, identity});
    if (by_key.rows == 0) return;
    Workspace workspace(device, std::span(by_key.scratch, by_key.scratch_bytes));
    const auto buffer = [&] { return workspace.take<std::uint32_t>(by_key.rows); };
    KeyLines<std::uint32_t> order{1,
                                  by_key.rows,
                                  {buffer(), buffer()},
                                  {buffer(), buffer()},
                                  int(std::bit_width<std::uint64_t>(by_key.length | 1))};
    launch_items(device, FindRows{by_key, order.keys.sorted});
    sort_with_positions(device, workspace, order);
    combine_levels<Value>(device, workspace,
                          {by_key, identity, by_key.rows, order.keys.sorted, order.positions.sorted,
                           static_cast<const Value*>(by_key.values)});
  });
}

}  // namespace shoal
