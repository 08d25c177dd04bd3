#include "routines/by_key/by_key.hpp"

#include "routines/base/routine_call.hpp"
#include "routines/sort/gpu_sorts.hpp"

#include <algorithm>

namespace shoal {
namespace {

ByKey described_by(DType dtype, std::span<const std::int64_t> arguments) {
  const auto [op, rows, columns, first_key, length, valid_keys, key_bytes] = arguments_of<7>(arguments);
  require_of_call(op <= static_cast<int>(KeyOp::max) && (key_bytes == 4 || key_bytes == 8));
  require_of_call(dtype == DType::float32 || dtype == DType::float64 || dtype == DType::int64);
  if (std::max(rows, length) > max_keyed_rows)
    fail(Errc::invalid_argument, "a chunk has over 2^30 keys; use smaller chunks");
  checked_dims({rows, columns});
  return {static_cast<KeyOp>(op), dtype, rows, columns, first_key, length, valid_keys, key_bytes == 8};
}

// The op is a constant, and so are the columns if there is one.
template <KeyOp op, class Value, class Key>
void combine_rows(const ByKey by_key, auto columns) {  // NOLINT(performance-unnecessary-value-param): it is not aliased
  const auto* values = static_cast<const Value*>(by_key.values);
  const auto* keys = static_cast<const Key*>(by_key.keys);
  auto* table = static_cast<KeyedResult<Value>*>(by_key.table);
  for (std::int64_t row = 0; row < by_key.rows; ++row) {
    const auto to = by_key.row_for(keys[row]);
    if (to == by_key.length) continue;
    for (std::int64_t column = 0; column < columns; ++column) {
      auto& result = table[to * columns + column];
      result = combined<KeyedResult<Value>>(op, result, values[row * columns + column]);
    }
  }
}

template <KeyOp op, class Value>
void combine_rows(const ByKey& by_key) {
  const auto run = [&](auto columns) {
    by_key.has_wide_keys ? combine_rows<op, Value, std::int64_t>(by_key, columns)
                         : combine_rows<op, Value, std::int32_t>(by_key, columns);
  };
  by_key.columns == 1 ? run(std::integral_constant<std::int64_t, 1>()) : run(by_key.columns);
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

void by_key_on_cpu(Device& /*device*/, const ByKey& by_key) {
  *by_key.has_invalid_key = false;
  visit_keyed(by_key.dtype, [&]<class Value>(Value) {
    using Result = KeyedResult<Value>;
    auto* table = static_cast<Result*>(by_key.table);
    const auto count = by_key.length * by_key.columns;
    by_key.start != nullptr ? std::copy_n(static_cast<const Result*>(by_key.start), count, table)
                            : std::fill_n(table, count, identity_of<Result>(by_key.op));
    if (by_key.op == KeyOp::sum) return combine_rows<KeyOp::sum, Value>(by_key);
    by_key.op == KeyOp::min ? combine_rows<KeyOp::min, Value>(by_key) : combine_rows<KeyOp::max, Value>(by_key);
  });
}

// The four buffers of a sort, and the levels above it, which together have under an eighth of its rows.
std::int64_t by_key_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments) {
  const auto by_key = described_by(routine.dtype, arguments);
  return by_key.rows * 17 + (by_key.rows + 128) * by_key.columns + gpu_sort_overhead(by_key.rows);
}

}  // namespace shoal
