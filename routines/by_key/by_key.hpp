// Combines the rows of a chunk that have the same key, into a table with a row for each of a range of keys.
//
// Arguments: a KeyOp, the rows, the columns, the table's first key and its length, the number of keys that are valid,
// and the bytes of a key (4 or 8). Inputs: the values, the keys, and perhaps a table to start from.
// Extra output: a bool, which says whether any key is not valid.
//
// The values are float32, float64 or int64, and the table has their accumulator's dtype. A table of counts is int64,
// and the values that it counts may also be int32. The order of a sum follows from the keys and the arguments alone.
#pragma once

#include "core/ir/dtype_table.hpp"
#include "routines/base/items.hpp"

#include <limits>
#include <span>

namespace shoal {

// The last two pass over NaN.
enum class KeyOp : std::uint8_t { sum, min, max, nansum, count };

SHOAL_BOTH_DEVICES constexpr bool is_additive(KeyOp op) { return op != KeyOp::min && op != KeyOp::max; }

// Of a chunk, and of a table.
inline constexpr std::int64_t max_keyed_rows = 1 << 30;

struct ByKey {
  KeyOp op;
  DType dtype;
  std::int64_t rows, columns, first_key, length, valid_keys;
  bool has_wide_keys;
  const void* values = nullptr;
  const void* keys = nullptr;
  const void* start = nullptr;
  void* table = nullptr;
  bool* has_invalid_key = nullptr;
  std::byte* scratch = nullptr;
  std::int64_t scratch_bytes = 0;

  // The row of the table for a key, or `length` if it has none.
  SHOAL_BOTH_DEVICES std::int64_t row_for(std::int64_t key) const {
    const auto row = static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(first_key);
    if (row < static_cast<std::uint64_t>(length)) return static_cast<std::int64_t>(row);
    if (key < 0 || key >= valid_keys) *has_invalid_key = true;
    return length;
  }
};

// What a value gives to its row of the table. Integers are counted without being read.
template <class Result, class Value>
SHOAL_BOTH_DEVICES Result keyed_term(KeyOp op, const Value* values, std::int64_t at) {
  if constexpr (std::is_integral_v<Value>) {
    return op == KeyOp::count ? 1 : values[at];
  } else {
    const Value value = values[at];
    const bool is_number = value == value;  // NOLINT(misc-redundant-expression)
    if constexpr (std::is_integral_v<Result>) {
      return is_number ? 1 : 0;
    } else {
      return is_number || op != KeyOp::nansum ? value : 0;
    }
  }
}

// Of two terms, or of what terms have been combined to.
template <class T>
SHOAL_BOTH_DEVICES T combined(KeyOp op, T a, T b) {
  if (!is_additive(op)) {
    const T extreme = (op == KeyOp::min ? a < b : a > b) ? a : b;
    return a != a ? a : extreme;  // NOLINT(misc-redundant-expression)
  }
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
}

template <class T>
constexpr T identity_of(KeyOp op) {
  using Limits = std::numeric_limits<T>;
  if (is_additive(op)) return 0;
  if (Limits::has_infinity) return op == KeyOp::min ? Limits::infinity() : -Limits::infinity();
  return op == KeyOp::min ? Limits::max() : Limits::min();
}

// Calls visitor(Value{}, Result{}) with the types of the values and of the table.
template <class Visitor>
void visit_keyed(const ByKey& by_key, Visitor visitor) {
  if (!is_float(by_key.dtype)) return visitor(std::int64_t{}, std::int64_t{});
  const auto with_result = [&](auto result) {
    by_key.dtype == DType::float32 ? visitor(float{}, result) : visitor(double{}, result);
  };
  by_key.op == KeyOp::count ? with_result(std::int64_t{}) : with_result(double{});
}

ByKey check_by_key(const RoutineCall& call);
void by_key_on_cpu(Device& device, const ByKey& by_key);
void by_key_on_gpu(Device& device, const ByKey& by_key);
std::int64_t by_key_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments);

}  // namespace shoal
