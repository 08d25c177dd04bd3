#include "routines/by_key/by_key.hpp"

#include "routines/base/routine_call.hpp"
#include "routines/by_key/gpu_ways.hpp"
#include "routines/sort/gpu_sorts.hpp"

#include <algorithm>

namespace shoal {
namespace {

ByKey described_by(DType dtype, std::span<const std::int64_t> arguments) {
  const auto [code, rows, columns, first_key, length, valid_keys, key_bytes] = arguments_of<7>(arguments);
  require_of_call(code <= static_cast<int>(KeyOp::count) && (key_bytes == 4 || key_bytes == 8));
  const auto op = static_cast<KeyOp>(code);
  require_of_call(dtype == DType::float32 || dtype == DType::float64 || dtype == DType::int64 ||
                  (dtype == DType::int32 && op == KeyOp::count));
  if (std::max(rows, length) > max_keyed_rows)
    fail(Errc::invalid_argument, "a chunk has over 2^30 keys; use smaller chunks");
  checked_dims({rows, columns});
  return {op, dtype, rows, columns, first_key, length, valid_keys, key_bytes == 8};
}

}  // namespace

ByKey check_by_key(const RoutineCall& call) {
  auto by_key = described_by(call.routine.dtype, call.arguments);
  require_of_call((call.inputs.size() == 2 || call.inputs.size() == 3) && call.extra_outputs.size() == 1);
  const auto table = [&](Bytes buffer) { return sized(buffer, {by_key.length, by_key.columns}, DType::int64); };
  by_key.values = sized(call.inputs[0], {by_key.rows, by_key.columns}, by_key.dtype);
  by_key.keys = sized(call.inputs[1], {by_key.rows}, by_key.has_wide_keys ? DType::int64 : DType::int32);
  if (call.inputs.size() == 3) by_key.start = table(call.inputs[2]);
  by_key.table = table(call.output);
  by_key.has_invalid_key = reinterpret_cast<bool*>(sized(call.extra_outputs[0], {}, DType::boolean));
  by_key.scratch = call.scratch.data();
  by_key.scratch_bytes = std::ssize(call.scratch);
  return by_key;
}

std::int64_t by_key_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments) {
  const auto by_key = described_by(routine.dtype, arguments);
  const auto way = keyed_way(by_key);
  if (way == KeyedWay::warp_tables) return warp_spans(by_key) * by_key.length * item_bytes(DType::int64);
  if (way != KeyedWay::sorting) return 0;
  // The four buffers of a sort, and the levels above it, which together have under an eighth of its rows.
  return by_key.rows * 17 + (by_key.rows + 128) * by_key.columns + gpu_sort_overhead(by_key.rows);
}

}  // namespace shoal
