// Combines the rows of a chunk that have the same key, into a table with a row for each of a range of keys.
//
// Arguments: a KeyOp, the rows, the columns, the table's first key and its length, the number of keys that are valid,
// and the bytes of a key (4 or 8). Inputs: the values, the keys, and perhaps a table to start from.
// Extra output: a bool, which says whether any key is not valid.
//
// The values are float32, float64 or int64, and the table has their accumulator's dtype. The order of a sum follows
// from the keys alone.
#pragma once

#include "core/ir/dtype_table.hpp"
#include "routines/base/items.hpp"

#include <limits>
#include <span>

namespace shoal {

enum class KeyOp : std::uint8_t { sum, min, max };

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

template <class Value>
using KeyedResult = std::conditional_t<std::is_floating_point_v<Value>, double, std::int64_t>;

template <class T>
SHOAL_BOTH_DEVICES T combined(KeyOp op, T a, T b) {
  if (op != KeyOp::sum) return a != a || (op == KeyOp::min ? a < b : a > b) ? a : b;  // NOLINT(misc-redundant-*)
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
}

template <class T>
constexpr T identity_of(KeyOp op) {
  using Limits = std::numeric_limits<T>;
  if (op == KeyOp::sum) return 0;
  if (Limits::has_infinity) return op == KeyOp::min ? Limits::infinity() : -Limits::infinity();
  return op == KeyOp::min ? Limits::max() : Limits::min();
}

template <class Visitor>
void visit_keyed(DType dtype, Visitor visitor) {
  if (dtype == DType::int64) return visitor(std::int64_t{});
  dtype == DType::float32 ? visitor(float{}) : visitor(double{});
}

ByKey check_by_key(const RoutineCall& call);
void by_key_on_cpu(Device& device, const ByKey& by_key);
void by_key_on_gpu(Device& device, const ByKey& by_key);
std::int64_t by_key_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments);

}  // namespace shoal
