#pragma once

#include "core/dtype_table.hpp"

#include <cstdint>
#include <string_view>

// Every elementwise op, once for both devices: X(name, arity, domain, result, expression).
// The expression is C++ over the operands a, b and c of type T, and may call core/scalar_math.hpp.
// An op's position is its number on the wire, so new rows go at the end.
#define SHOAL_OPS(X)                                       \
  X(add, 2, any, same, wrapping(a) + wrapping(b))          \
  X(subtract, 2, numbers, same, wrapping(a) - wrapping(b)) \
  X(multiply, 2, any, same, (wrapping(a) * wrapping(b)))   \
  X(divide, 2, quotients, same, a / b)                     \
  X(negative, 1, numbers, same, -wrapping(a))              \
  X(minimum, 2, any, same, a < b || is_nan(a) ? a : b)     \
  X(maximum, 2, any, same, a > b || is_nan(a) ? a : b)

namespace shoal {

#define SHOAL_ENUMERATOR(name, ...) name,
enum class Op : std::uint8_t { SHOAL_OPS(SHOAL_ENUMERATOR) };
#undef SHOAL_ENUMERATOR

// The dtypes that an op computes in, and what becomes of the others.
enum class Domain : std::uint8_t {
  any,
  numbers,    // bool is an error
  quotients,  // integers and bool become float64
};

enum class OpResult : std::uint8_t { same, boolean };

struct OpInfo {
  std::string_view name;
  std::size_t arity;
  Domain domain;
  OpResult result;
  std::string_view expression;
};

std::size_t op_count();
const OpInfo& info(Op op);

constexpr bool computes_in(Domain domain, DType dtype) {
  if (domain == Domain::quotients) return is_float(dtype);
  return domain == Domain::any || dtype != DType::boolean;
}

// The dtype that `op` computes in when its operands promote to `common`. Throws if it has none.
DType operand_dtype(Op op, DType common);
DType result_dtype(Op op, DType operands);

// Whether a reduction may fold with `op`.
bool can_reduce(Op op);
// The bits of the value that a reduction starts from.
std::uint64_t identity_bits(Op op, DType dtype);

}  // namespace shoal
