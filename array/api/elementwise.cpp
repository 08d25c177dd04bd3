#include "array/api/broadcast.hpp"
#include "core/ir/scalar_value.hpp"

#include <shoal/creation.hpp>
#include <shoal/dtype_info.hpp>
#include <shoal/elementwise.hpp>

#include <cmath>

namespace shoal {
namespace {

Array as_bool(const Operand& operand) { return array_of(operand_as(operand, DType::boolean)); }

// Integers are whole already.
Array rounded(Op op, const Array& a) { return is_inexact(a.dtype()) ? elementwise(op, {a}) : a; }

// Whether an integer bound lies beyond every value of the array, on the side where it changes nothing.
bool is_idle_bound(const Array& a, const Operand& bound, bool lower) {
  const auto* number = number_in(bound);
  return number != nullptr && is_integer(number->dtype()) && !fits(*number, a.dtype()) &&
         (number->as<double>() < 0) == lower;
}

}  // namespace

// The functions that are just their row of the op table.
#define SHOAL_UNARY(name) \
  Array name(const Array& a) { return elementwise(Op::name, {a}); }
#define SHOAL_BINARY(name) \
  Array name(const Operand& a, const Operand& b) { return elementwise(Op::name, {a, b}); }
SHOAL_BINARY(add)
SHOAL_BINARY(subtract)
SHOAL_BINARY(multiply)
SHOAL_BINARY(divide)
SHOAL_BINARY(floor_divide)
SHOAL_BINARY(remainder)
SHOAL_BINARY(minimum)
SHOAL_BINARY(maximum)
SHOAL_BINARY(fmin)
SHOAL_BINARY(fmax)
SHOAL_BINARY(atan2)
SHOAL_BINARY(hypot)
SHOAL_BINARY(copysign)
SHOAL_BINARY(logaddexp)
SHOAL_BINARY(bitwise_and)
SHOAL_BINARY(bitwise_or)
SHOAL_BINARY(bitwise_xor)
SHOAL_BINARY(bitwise_left_shift)
SHOAL_BINARY(bitwise_right_shift)
SHOAL_UNARY(bitwise_invert)
SHOAL_UNARY(abs)
SHOAL_UNARY(negative)
SHOAL_UNARY(sign)
SHOAL_UNARY(square)
SHOAL_UNARY(reciprocal)
SHOAL_UNARY(isnan)
SHOAL_UNARY(isinf)
SHOAL_UNARY(isfinite)
SHOAL_UNARY(signbit)
SHOAL_UNARY(sqrt)
SHOAL_UNARY(exp)
SHOAL_UNARY(expm1)
SHOAL_UNARY(log)
SHOAL_UNARY(log1p)
SHOAL_UNARY(log2)
SHOAL_UNARY(log10)
SHOAL_UNARY(sin)
SHOAL_UNARY(cos)
SHOAL_UNARY(tan)
SHOAL_UNARY(asin)
SHOAL_UNARY(acos)
SHOAL_UNARY(atan)
SHOAL_UNARY(sinh)
SHOAL_UNARY(cosh)
SHOAL_UNARY(tanh)
SHOAL_UNARY(asinh)
SHOAL_UNARY(acosh)
SHOAL_UNARY(atanh)
SHOAL_UNARY(erf)
SHOAL_UNARY(erfc)

Array pow(const Operand& a, const Operand& b) {
  auto power = elementwise(Op::pow, {a, b});
  const auto* message = "pow: integers to negative integer powers are not allowed";
  if (const auto* exponent = number_in(b); exponent != nullptr && !is_complex(exponent->dtype())) {
    if (exponent->as<double>() < 0 && !is_inexact(power.dtype())) fail(Errc::invalid_argument, "{}", message);
    // NumPy computes these two exactly.
    if (exponent->as<double>() == 2) return square(array_of(operand_as(a, power.dtype())));
    return exponent->as<double>() == 0.5 ? sqrt(array_of(operand_as(a, power.dtype()))) : power;
  }
  const auto exponents = array_of(operand_as(b, power.dtype()));
  if (!is_signed_integer(common_dtype({&b, 1})) || is_inexact(power.dtype()) || power.size() == 0) return power;
  return guarded(power, (exponents < 0).any(), message);
}

Array nextafter(const Operand& a, const Operand& b) {
  const auto dtype = common_dtype(std::array{a, b});
  if (!is_half(dtype)) return elementwise(Op::nextafter, {a, b});
  const auto from = array_of(operand_as(a, dtype)).astype(DType::float64);
  const auto to = array_of(operand_as(b, dtype)).astype(DType::float64);
  // This step is from 0.625 to 1.25 times the gap to either neighbour, so the sum rounds to that neighbour.
  const auto limits = finfo(dtype);
  const auto step = maximum(abs(from) * (0.625 * limits.eps), limits.smallest_normal * limits.eps);
  const auto moved = where(isinf(from), limits.max, from + copysign(step, to - from));
  const auto next = where(from == 0, moved, copysign(moved, from));
  return where(from == to, from, where(isnan(from) || isnan(to), NAN, next)).astype(dtype);
}

Array logical_and(const Operand& a, const Operand& b) { return as_bool(a) & as_bool(b); }
Array logical_or(const Operand& a, const Operand& b) { return as_bool(a) | as_bool(b); }
Array logical_xor(const Operand& a, const Operand& b) { return as_bool(a) ^ as_bool(b); }
Array logical_not(const Array& a) { return ~as_bool(a); }

Array positive(const Array& a) {
  if (a.dtype() == DType::boolean) fail(Errc::invalid_argument, "positive is not defined for bool");
  return a;
}

Array real(const Array& a) { return a.astype(info(a.dtype()).real); }
Array imag(const Array& a) { return is_complex(a.dtype()) ? elementwise(Op::imag, {a}) : zeros_like(a); }
Array angle(const Array& a) { return atan2(imag(a), real(a)); }

Array conj(const Array& a) {
  if (is_complex(a.dtype())) return elementwise(Op::conj, {a});
  return a.astype(a.dtype() == DType::boolean ? DType::int8 : a.dtype());
}

Array make_complex(const Operand& re, const Operand& im) {
  const auto common = common_dtype(std::array{re, im});
  if (is_complex(common)) fail(Errc::invalid_argument, "make_complex takes real parts, not {}", to_string(common));
  const auto dtype = is_float(common) ? widened(common) : DType::float64;
  return array_of(combine(Op::make_complex, {operand_as(re, dtype), operand_as(im, dtype)}));
}

Array floor(const Array& a) { return rounded(Op::floor, a); }
Array ceil(const Array& a) { return rounded(Op::ceil, a); }
Array trunc(const Array& a) { return rounded(Op::trunc, a); }
Array round(const Array& a) { return is_integer(a.dtype()) ? a : elementwise(Op::round, {a}); }

Array round(const Array& a, int decimals) {
  if (decimals == 0 || (decimals > 0 && is_integer(a.dtype()))) return round(a);
  if (is_complex(a.dtype())) return make_complex(round(real(a), decimals), round(imag(a), decimals));
  const auto scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return (decimals > 0 ? round(a * scale) / scale : round(a / scale) * scale).astype(a.dtype());
}

Array where(const Array& condition, const Operand& if_true, const Operand& if_false) {
  const auto dtype = common_dtype(std::array{if_true, if_false});
  return array_of(combine(
      Op::where, {operand_as(condition, DType::boolean), operand_as(if_true, dtype), operand_as(if_false, dtype)}));
}

Array clip(const Array& a, const std::optional<Operand>& min, const std::optional<Operand>& max) {
  std::vector<Operand> operands{a};
  const bool raises = min && !is_idle_bound(a, *min, true);
  const bool lowers = max && !is_idle_bound(a, *max, false);
  if (raises) operands.push_back(*min);
  if (lowers) operands.push_back(*max);
  auto result = a.astype(common_dtype(operands));
  const auto bound = [dtype = result.dtype()](const Operand& operand) { return array_of(operand_as(operand, dtype)); };
  // Of two zeros, minimum and maximum give the second. NumPy keeps the element's only between two scalar bounds.
  if (raises && lowers && bound(*min).shape().empty() && bound(*max).shape().empty())
    return minimum(bound(*max), maximum(bound(*min), result));
  if (raises) result = maximum(result, bound(*min));
  return lowers ? minimum(result, bound(*max)) : result;
}

}  // namespace shoal
