#include "core/ir/op.hpp"

#include "core/base/bits.hpp"
#include "core/base/fail.hpp"

#include <array>
#include <limits>

namespace shoal {
namespace {

#define SHOAL_ROW(name, arity, domain, result, ...) \
  OpInfo{#name, arity, Domain::domain, OpResult::result, #__VA_ARGS__},
constexpr std::array ops{SHOAL_OPS(SHOAL_ROW)};
#undef SHOAL_ROW

}  // namespace

std::size_t op_count() { return ops.size(); }
const OpInfo& info(Op op) { return ops.at(static_cast<std::size_t>(op)); }

bool computes_in(Op op, DType dtype) {
  if (op == Op::where) return true;
  if (op == Op::make_complex) return is_float(dtype) && !is_half(dtype);
  if (!is_complex(dtype)) return computes_in(info(op).domain, dtype);
#define SHOAL_IS(name) || op == Op::name
  return false SHOAL_COMPLEX_OPS(SHOAL_IS);  // NOLINT(readability-simplify-boolean-expr)
#undef SHOAL_IS
}

DType operand_dtype(Op op, DType common) {
  const auto domain = info(op).domain;
  if (computes_in(op, is_half(common) ? DType::float32 : common)) return common;
  if (domain == Domain::quotients) return DType::float64;
  if (domain == Domain::reals && !is_complex(common)) return result_type(common, DType::float32);
  if (domain != Domain::numbers && common == DType::boolean) return DType::int8;
  fail(Errc::invalid_argument, "{} is not defined for {}", info(op).name, to_string(common));
}

DType result_dtype(Op op, DType operands) {
  switch (info(op).result) {
    case OpResult::same:
      return operands;
    case OpResult::boolean:
      return DType::boolean;
    case OpResult::real:
      return info(operands).real;
    case OpResult::complex:
      return result_type(operands, DType::complex64);
  }
  __builtin_unreachable();
}

bool can_reduce(Op op, DType dtype) {
  if (op == Op::add || op == Op::multiply) return !is_half(dtype);
  return is_built_in(dtype) && (op == Op::minimum || op == Op::maximum || op == Op::fmin || op == Op::fmax);
}

std::uint64_t identity_bits(Op op, DType dtype) {
  return visit_built_in(info(dtype).real, [op]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if (op == Op::add) return to_bits(T{0});
    if (op == Op::multiply) return to_bits(T{1});
    if constexpr (Limits::has_infinity) {
      if (op == Op::fmin || op == Op::fmax) return to_bits(Limits::quiet_NaN());
      return to_bits(op == Op::minimum ? Limits::infinity() : -Limits::infinity());
    } else {
      return to_bits(op == Op::minimum || op == Op::fmin ? Limits::max() : Limits::min());
    }
  });
}

}  // namespace shoal
