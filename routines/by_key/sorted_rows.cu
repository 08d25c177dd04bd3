// Atomic additions of floats would come in another order on every run, so a GPU sorts the rows by key instead. A thread
// then combines each run of equal keys in a span of rows. The runs at the span's two ends may go on beyond it, so they
// become rows of the next level, which is 16 times shorter.
#include "routines/base/items.cuh"
#include "routines/by_key/gpu_ways.hpp"
#include "routines/sort/gpu_sorts.hpp"

#include <bit>

namespace shoal {
namespace {

constexpr int span_rows = 32;
constexpr int staged_spans = 64;

struct FindRows {
  ByKey by_key;
  std::uint32_t* rows;

  __host__ __device__ std::int64_t items() const { return by_key.rows; }
  __device__ void run(std::int64_t item) const {
    rows[item] = by_key.row_for(by_key.has_wide_keys ? static_cast<const std::int64_t*>(by_key.keys)[item]
                                                     : static_cast<const std::int32_t*>(by_key.keys)[item]);
  }
};

template <class Value, class Result>
struct CombineSpans {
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
  __device__ std::int64_t position(std::int64_t row) const { return positions != nullptr ? positions[row] : row; }

  __device__ void run(std::int64_t item) const {
    const auto span = item / by_key.columns;
    const auto column = item % by_key.columns;
    combine(span, column, keys + span * span_rows, [&](int row) {
      return keyed_term<Result>(by_key.op, values, position(span * span_rows + row) * by_key.columns + column);
    });
  }

  // `own_keys` and `term_at` count rows from the start of the span.
  template <class TermAt>
  __device__ void combine(std::int64_t span, std::int64_t column, const std::uint32_t* own_keys, TermAt term_at) const {
    const auto columns = by_key.columns;
    const auto end = static_cast<int>(min(rows - span * span_rows, std::int64_t{span_rows}));
    const auto hand_on = [&](int side, std::uint32_t key, Result result) {
      if (column == 0) next_keys[2 * span + side] = key;
      next_values[(2 * span + side) * columns + column] = result;
    };
    bool is_first_run = true;
    Result result = identity;
    for (int row = 0; row < end; ++row) {
      const auto key = own_keys[row];
      result = combined<Result>(by_key.op, result, term_at(row));
      if (row + 1 < end && own_keys[row + 1] == key) continue;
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

// With one column, neighbouring threads would read far apart. So the block first loads all its spans together.
template <class Value, class Result>
__global__ void __launch_bounds__(staged_spans) combine_staged_spans(const CombineSpans<Value, Result> level) {
  constexpr int loads_in_flight = 8;
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  // The padding starts each span in another bank.
  __shared__ std::uint32_t keys[staged_spans][span_rows + 1];
  __shared__ Result terms[staged_spans][span_rows + 1];
  const auto first_span = std::int64_t{blockIdx.x} * staged_spans;
  for (int round = 0; round < span_rows; round += loads_in_flight) {
    const auto staged_row = [&](int i) { return (round + i) * staged_spans + threadIdx.x; };
    std::uint32_t loaded_keys[loads_in_flight];
    std::int64_t positions[loads_in_flight];
    Value values[loads_in_flight];
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) {
      const auto row = min(first_span * span_rows + staged_row(i), level.rows - 1);
      loaded_keys[i] = level.keys[row];
      positions[i] = level.position(row);
    }
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) values[i] = level.values[positions[i]];
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) {
      keys[staged_row(i) / span_rows][staged_row(i) % span_rows] = loaded_keys[i];
      terms[staged_row(i) / span_rows][staged_row(i) % span_rows] = keyed_term<Result>(level.by_key.op, values, i);
    }
  }
  // NOLINTEND(modernize-avoid-c-arrays)
  __syncthreads();
  if (const auto span = first_span + threadIdx.x; span < level.spans())
    level.combine(span, 0, keys[threadIdx.x], [&](int row) { return terms[threadIdx.x][row]; });
}

template <class Value, class Result>
void launch_level(Device& device, const CombineSpans<Value, Result>& level) {
  if constexpr (std::is_floating_point_v<Result>) {
    if (level.by_key.columns == 1) {
      return launch_kernel(device, reinterpret_cast<const void*>(combine_staged_spans<Value, Result>),
                           (level.spans() - 1) / staged_spans + 1, &level, staged_spans);
    }
  }
  launch_items(device, level);
}

template <class Value, class Result>
void combine_levels(Device& device, Workspace& workspace, CombineSpans<Value, Result> level) {
  if (level.spans() == 1) return launch_level(device, level);
  level.next_keys = workspace.take<std::uint32_t>(2 * level.spans());
  level.next_values = workspace.take<Result>(2 * level.items());
  launch_level(device, level);
  // Counts are summed from here on, and so is a NaN that came of adding infinities.
  if (is_additive(level.by_key.op)) level.by_key.op = KeyOp::sum;
  combine_levels<Result, Result>(
      device, workspace,
      {level.by_key, level.identity, 2 * level.spans(), level.next_keys, nullptr, level.next_values});
}

}  // namespace

void combine_by_sorting(Device& device, const ByKey& by_key) {
  Workspace workspace(device, std::span(by_key.scratch, by_key.scratch_bytes));
  const auto buffer = [&] { return workspace.take<std::uint32_t>(by_key.rows); };
  KeyLines<std::uint32_t> order{1,
                                by_key.rows,
                                {buffer(), buffer()},
                                {buffer(), buffer()},
                                int(std::bit_width<std::uint64_t>(by_key.length | 1))};
  launch_items(device, FindRows{by_key, order.keys.sorted});
  sort_with_positions(device, workspace, order);
  visit_keyed(by_key, [&]<class Value, class Result>(Value, Result) {
    combine_levels<Value, Result>(device, workspace,
                                  {by_key, identity_of<Result>(by_key.op), by_key.rows, order.keys.sorted,
                                   order.positions.sorted, static_cast<const Value*>(by_key.values)});
  });
}

}  // namespace shoal
