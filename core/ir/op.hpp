#pragma once

#include "core/ir/dtype_table.hpp"

#include <cstdint>
#include <string_view>
#include <utility>

// Every elementwise op, once for both devices: X(name, arity, domain, result, expression).
// The expression is C++ over the operands a, b and c of type T, and may call core/ir/scalar_math.hpp.
// The condition of `where` is a bool. An op's position is its number on the wire, so new rows go at the end.
#define SHOAL_OPS(X)                                                                                  \
  X(add, 2, any, same, wrapping(a) + wrapping(b))                                                     \
  X(subtract, 2, numbers, same, wrapping(a) - wrapping(b))                                            \
  X(multiply, 2, any, same, (wrapping(a) * wrapping(b)))                                              \
  X(divide, 2, quotients, same, a / b)                                                                \
  X(negative, 1, numbers, same, -wrapping(a))                                                         \
  X(minimum, 2, any, same, a < b || is_nan(a) ? a : b)                                                \
  X(maximum, 2, any, same, a > b || is_nan(a) ? a : b)                                                \
  X(fmin, 2, any, same, a < b || is_nan(b) ? a : b)                                                   \
  X(fmax, 2, any, same, a > b || is_nan(b) ? a : b)                                                   \
  X(floor_divide, 2, widened, same, floored_quotient(a, b))                                           \
  X(remainder, 2, widened, same, floored_remainder(a, b))                                             \
  X(pow, 2, widened, same, power(a, b))                                                               \
  X(square, 1, widened, same, (wrapping(a) * wrapping(a)))                                            \
  X(reciprocal, 1, widened, same, inverse(a))                                                         \
  X(abs, 1, any, real, magnitude(a))                                                                  \
  X(sign, 1, numbers, same, is_nan(a) ? a : T(int(a > T(0)) - int(is_negative(a))))                   \
  X(equal, 2, any, boolean, a == b)                                                                   \
  X(not_equal, 2, any, boolean, a != b)                                                               \
  X(less, 2, any, boolean, a < b)                                                                     \
  X(less_equal, 2, any, boolean, a <= b)                                                              \
  X(where, 3, any, same, a ? b : c)                                                                   \
  X(bitwise_and, 2, bits, same, (a & b))                                                              \
  X(bitwise_or, 2, bits, same, a | b)                                                                 \
  X(bitwise_xor, 2, bits, same, a ^ b)                                                                \
  X(bitwise_invert, 1, bits, same, is_bool<T> ? T(!a) : T(~wrapping(a)))                              \
  X(bitwise_left_shift, 2, integers, same, within_width(b) ? T(wrapping(a) << b) : T(0))              \
  X(bitwise_right_shift, 2, integers, same, within_width(b) ? T(a >> b) : T(is_negative(a) ? -1 : 0)) \
  X(isnan, 1, any, boolean, is_nan(a))                                                                \
  X(isinf, 1, reals, boolean, is_nan(a - a) && !is_nan(a))                                            \
  X(isfinite, 1, reals, boolean, !is_nan(a - a))                                                      \
  X(signbit, 1, reals, boolean, ::copysign(T(1), a) < 0)                                              \
  X(round, 1, reals, same, ::rint(a))                                                                 \
  X(floor, 1, reals, same, ::floor(a))                                                                \
  X(ceil, 1, reals, same, ::ceil(a))                                                                  \
  X(trunc, 1, reals, same, ::trunc(a))                                                                \
  X(sqrt, 1, reals, same, ::sqrt(a))                                                                  \
  X(exp, 1, reals, same, ::exp(a))                                                                    \
  X(expm1, 1, reals, same, ::expm1(a))                                                                \
  X(log, 1, reals, same, ::log(a))                                                                    \
  X(log1p, 1, reals, same, ::log1p(a))                                                                \
  X(log2, 1, reals, same, ::log2(a))                                                                  \
  X(log10, 1, reals, same, ::log10(a))                                                                \
  X(sin, 1, reals, same, ::sin(a))                                                                    \
  X(cos, 1, reals, same, ::cos(a))                                                                    \
  X(tan, 1, reals, same, ::tan(a))                                                                    \
  X(asin, 1, reals, same, ::asin(a))                                                                  \
  X(acos, 1, reals, same, ::acos(a))                                                                  \
  X(atan, 1, reals, same, ::atan(a))                                                                  \
  X(sinh, 1, reals, same, ::sinh(a))                                                                  \
  X(cosh, 1, reals, same, ::cosh(a))                                                                  \
  X(tanh, 1, reals, same, ::tanh(a))                                                                  \
  X(asinh, 1, reals, same, ::asinh(a))                                                                \
  X(acosh, 1, reals, same, ::acosh(a))                                                                \
  X(atanh, 1, reals, same, ::atanh(a))                                                                \
  X(erf, 1, reals, same, ::erf(a))                                                                    \
  X(erfc, 1, reals, same, ::erfc(a))                                                                  \
  X(atan2, 2, reals, same, ::atan2(a, b))                                                             \
  X(hypot, 2, reals, same, ::hypot(a, b))                                                             \
  X(copysign, 2, reals, same, ::copysign(a, b))                                                       \
  X(nextafter, 2, reals, same, ::nextafter(a, b))                                                     \
  X(logaddexp, 2, reals, same, log_add_exp(a, b))                                                     \
  X(imag, 1, complex, real, a)                                                                        \
  X(conj, 1, complex, same, a)                                                                        \
  X(make_complex, 2, complex, complex, a)

// The ops that take complex numbers, besides `where`. For these, core/ir/complex_math.hpp has a function of each name,
// which stands in for the expression above. So it does for make_complex, which takes two real parts.
// clang-format off
#define SHOAL_COMPLEX_OPS(X)                                                                                         \
  X(add) X(subtract) X(multiply) X(divide) X(negative) X(minimum) X(maximum) X(fmin) X(fmax) X(pow) X(square)        \
  X(reciprocal) X(abs) X(sign) X(equal) X(not_equal) X(less) X(less_equal) X(isnan) X(isinf) X(isfinite) X(round)    \
  X(sqrt) X(exp) X(expm1) X(log) X(log1p) X(log2) X(log10) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh)      \
  X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(imag) X(conj)
// clang-format on

namespace shoal {

#define SHOAL_ENUMERATOR(name, ...) name,
enum class Op : std::uint8_t { SHOAL_OPS(SHOAL_ENUMERATOR) };
#undef SHOAL_ENUMERATOR

// The built-in dtypes that an op computes in, and what becomes of the others.
enum class Domain : std::uint8_t {
  any,
  numbers,    // bool is an error
  widened,    // bool becomes int8
  bits,       // a float is an error
  integers,   // a float is an error, and bool becomes int8
  reals,      // integers and bool become the narrowest float that holds them
  quotients,  // integers and bool become float64
  complex,    // none
};

enum class OpResult : std::uint8_t { same, boolean, real, complex };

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
  if (domain == Domain::complex || !is_built_in(dtype)) return false;
  if (domain == Domain::reals || domain == Domain::quotients) return is_float(dtype);
  if (domain == Domain::integers) return is_integer(dtype);
  if (domain == Domain::bits) return !is_float(dtype);
  return domain == Domain::any || dtype != DType::boolean;
}

// Whether a program may apply the op to operands of this dtype. Half floats take only `where`.
bool computes_in(Op op, DType dtype);
// Whether a program may have this cast. Any other goes through float32 or float64.
constexpr bool casts_directly(DType from, DType to) {
  if (from == to) return true;
  if (is_built_in(from) == is_built_in(to)) return is_built_in(from) || (is_complex(from) && is_complex(to));
  const auto [other, built_in] = is_built_in(to) ? std::pair(from, to) : std::pair(to, from);
  if (is_half(other)) return is_float(built_in);
  return built_in == info(other).real || to == DType::boolean;
}

// The dtype that operands take for `op` when they promote to `common`. Throws if there is none.
DType operand_dtype(Op op, DType common);
DType result_dtype(Op op, DType operands);

// Whether a program may fold this dtype with `op`.
bool can_reduce(Op op, DType dtype);
// The bits of the value that a reduction starts from.
std::uint64_t identity_bits(Op op, DType dtype);

}  // namespace shoal
