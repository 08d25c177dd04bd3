// Elementwise operators and functions, with the names of the Python array API standard. Operands broadcast, and their
// dtypes promote, as in NumPy 2. Where NumPy would make float16 of integers, these give float32.
#pragma once

#include <shoal/array.hpp>

#include <optional>

namespace shoal {

// Integers wrap around. An integer divided by zero, and its remainder, are 0.
Array add(const Operand& a, const Operand& b);
Array subtract(const Operand& a, const Operand& b);
Array multiply(const Operand& a, const Operand& b);
/// True division: integers give float64.
Array divide(const Operand& a, const Operand& b);
Array floor_divide(const Operand& a, const Operand& b);
/// Has the sign of `b`, as in Python.
Array remainder(const Operand& a, const Operand& b);
/// A negative power of an integer is an error: at once for a number, and else when it is computed.
Array pow(const Operand& a, const Operand& b);
/// NaN wins.
Array minimum(const Operand& a, const Operand& b);
Array maximum(const Operand& a, const Operand& b);
/// NaN loses.
Array fmin(const Operand& a, const Operand& b);
Array fmax(const Operand& a, const Operand& b);
Array atan2(const Operand& a, const Operand& b);
Array hypot(const Operand& a, const Operand& b);
Array copysign(const Operand& a, const Operand& b);
Array nextafter(const Operand& a, const Operand& b);
Array logaddexp(const Operand& a, const Operand& b);

// Integers compare by value, whatever their dtypes.
Array equal(const Operand& a, const Operand& b);
Array not_equal(const Operand& a, const Operand& b);
Array less(const Operand& a, const Operand& b);
Array less_equal(const Operand& a, const Operand& b);
Array greater(const Operand& a, const Operand& b);
Array greater_equal(const Operand& a, const Operand& b);

Array logical_and(const Operand& a, const Operand& b);
Array logical_or(const Operand& a, const Operand& b);
Array logical_xor(const Operand& a, const Operand& b);
Array logical_not(const Array& a);

Array bitwise_and(const Operand& a, const Operand& b);
Array bitwise_or(const Operand& a, const Operand& b);
Array bitwise_xor(const Operand& a, const Operand& b);
Array bitwise_left_shift(const Operand& a, const Operand& b);
Array bitwise_right_shift(const Operand& a, const Operand& b);
Array bitwise_invert(const Array& a);

Array abs(const Array& a);
Array negative(const Array& a);
Array positive(const Array& a);
Array sign(const Array& a);
Array square(const Array& a);
Array reciprocal(const Array& a);
Array real(const Array& a);
Array imag(const Array& a);
Array conj(const Array& a);
/// The argument of a complex number, from -pi to pi.
Array angle(const Array& a);
/// re + im * i, also where a part is infinite.
Array make_complex(const Operand& re, const Operand& im);
Array floor(const Array& a);
Array ceil(const Array& a);
Array trunc(const Array& a);
/// Halves go to the even neighbour.
Array round(const Array& a);
/// To so many decimals, or for a negative number to tens, hundreds and so on.
Array round(const Array& a, int decimals);
Array isnan(const Array& a);
Array isinf(const Array& a);
Array isfinite(const Array& a);
Array signbit(const Array& a);

Array sqrt(const Array& a);
Array exp(const Array& a);
Array expm1(const Array& a);
Array log(const Array& a);
Array log1p(const Array& a);
Array log2(const Array& a);
Array log10(const Array& a);
Array sin(const Array& a);
Array cos(const Array& a);
Array tan(const Array& a);
Array asin(const Array& a);
Array acos(const Array& a);
Array atan(const Array& a);
Array sinh(const Array& a);
Array cosh(const Array& a);
Array tanh(const Array& a);
Array asinh(const Array& a);
Array acosh(const Array& a);
Array atanh(const Array& a);
Array erf(const Array& a);
Array erfc(const Array& a);

Array where(const Array& condition, const Operand& if_true, const Operand& if_false);
/// A bound may be `std::nullopt`.
Array clip(const Array& a, const std::optional<Operand>& min, const std::optional<Operand>& max);

inline Array operator+(const Operand& a, const Operand& b) { return add(a, b); }
inline Array operator-(const Operand& a, const Operand& b) { return subtract(a, b); }
inline Array operator*(const Operand& a, const Operand& b) { return multiply(a, b); }
inline Array operator/(const Operand& a, const Operand& b) { return divide(a, b); }
inline Array operator%(const Operand& a, const Operand& b) { return remainder(a, b); }
inline Array operator==(const Operand& a, const Operand& b) { return equal(a, b); }
inline Array operator!=(const Operand& a, const Operand& b) { return not_equal(a, b); }
inline Array operator<(const Operand& a, const Operand& b) { return less(a, b); }
inline Array operator<=(const Operand& a, const Operand& b) { return less_equal(a, b); }
inline Array operator>(const Operand& a, const Operand& b) { return greater(a, b); }
inline Array operator>=(const Operand& a, const Operand& b) { return greater_equal(a, b); }
inline Array operator&&(const Operand& a, const Operand& b) { return logical_and(a, b); }
inline Array operator||(const Operand& a, const Operand& b) { return logical_or(a, b); }
inline Array operator&(const Operand& a, const Operand& b) { return bitwise_and(a, b); }
inline Array operator|(const Operand& a, const Operand& b) { return bitwise_or(a, b); }
inline Array operator^(const Operand& a, const Operand& b) { return bitwise_xor(a, b); }
inline Array operator<<(const Operand& a, const Operand& b) { return bitwise_left_shift(a, b); }
inline Array operator>>(const Operand& a, const Operand& b) { return bitwise_right_shift(a, b); }
inline Array operator-(const Array& a) { return negative(a); }
inline Array operator+(const Array& a) { return positive(a); }
inline Array operator!(const Array& a) { return logical_not(a); }
inline Array operator~(const Array& a) { return bitwise_invert(a); }

// These point the handle at a new array, which may have another shape or dtype. Other handles keep the old one.
inline Array& operator+=(Array& a, const Operand& b) { return a = a + b; }
inline Array& operator-=(Array& a, const Operand& b) { return a = a - b; }
inline Array& operator*=(Array& a, const Operand& b) { return a = a * b; }
inline Array& operator/=(Array& a, const Operand& b) { return a = a / b; }
inline Array& operator%=(Array& a, const Operand& b) { return a = a % b; }
inline Array& operator&=(Array& a, const Operand& b) { return a = a & b; }
inline Array& operator|=(Array& a, const Operand& b) { return a = a | b; }
inline Array& operator^=(Array& a, const Operand& b) { return a = a ^ b; }
inline Array& operator<<=(Array& a, const Operand& b) { return a = a << b; }
inline Array& operator>>=(Array& a, const Operand& b) { return a = a >> b; }

}  // namespace shoal
