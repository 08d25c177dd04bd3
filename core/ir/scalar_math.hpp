// What the expressions of the op table may call. The host compiler and NVRTC both compile this text, and NVRTC
// has no headers.
#ifndef SHOAL_SCALAR_MATH_HPP
#define SHOAL_SCALAR_MATH_HPP

#ifndef __CUDACC_RTC__
#include "core/ir/number_types.hpp"

#include <math.h>  // unlike <cmath>, it puts the float overloads where CUDA has them
#endif

namespace shoal::math {

template <class T>
inline constexpr bool is_real = T(0.5) != T(0) && T(0.5) != T(1);
template <class T>
inline constexpr bool is_bool = T(2) == T(1);
template <class T>
inline constexpr bool is_signed = T(-1) < T(0);

// The same value in a type whose arithmetic wraps, as NumPy's does. Signed overflow is undefined in C++.
template <class T>
constexpr auto wrapping(T a) {
  if constexpr (is_real<T>) {
    return a;
  } else if constexpr (sizeof(T) <= 4) {
    return static_cast<unsigned>(+a);
  } else {
    return static_cast<unsigned long>(a);
  }
}

template <class T>
constexpr bool is_nan(T a) {
  return a != a;  // NOLINT(misc-redundant-expression): only NaN differs from itself
}

template <class T>
constexpr bool is_negative(T a) {
  if constexpr (is_signed<T>) return a < T(0);
  return false;
}

template <class T>
constexpr bool within_width(T shift) {
  return !is_negative(shift) && static_cast<unsigned long>(+shift) < 8 * sizeof(T);
}

template <class T>
T magnitude(T a) {
  if constexpr (is_real<T>) return ::fabs(a);
  return is_negative(a) ? T(-wrapping(a)) : a;
}

// The sign of the divisor, as in Python. An integer divided by 0, or the lowest by -1, must not trap.
template <class T>
T floored_remainder(T a, T b) {
  if constexpr (is_real<T>) {
    const T rest = ::fmod(a, b);
    if (rest == 0) return ::copysign(T(0), b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
  } else {
    if (b == 0 || (is_signed<T> && b == T(-1))) return 0;
    const auto rest = T(a % b);
    return rest != 0 && is_negative(rest) != is_negative(b) ? T(rest + b) : rest;
  }
}

template <class T>
T floored_quotient(T a, T b) {
  if constexpr (is_real<T>) {
    if (b == 0) return a / b;
    // Taking the remainder off first leaves a quotient that is whole but for rounding.
    const T rest = ::fmod(a, b);
    const T quotient = (a - rest) / b - T(rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
    if (quotient == 0) return ::copysign(T(0), a / b);
    const T below = ::floor(quotient);
    return quotient - below > T(0.5) ? below + 1 : below;
  } else {
    if (b == 0) return 0;
    if (is_signed<T> && b == T(-1)) return T(-wrapping(a));
    return T(a / b - (a % b != 0 && is_negative(a) != is_negative(b) ? 1 : 0));
  }
}

// A negative integer exponent gives 1 here, and the array layer refuses it.
template <class T>
T power(T a, T b) {
  if constexpr (is_real<T>) {
    return ::pow(a, b);
  } else {
    auto result = wrapping(T(1));
    for (auto base = wrapping(a); b > 0; b = T(b / 2), base *= base) result *= b % 2 == 0 ? 1 : base;
    return T(result);
  }
}

template <class T>
T log_add_exp(T a, T b) {
  if (a == b) return a + ::log(T(2));  // also two infinities of one sign
  return (a > b ? a : b) + ::log1p(::exp(-::fabs(a - b)));
}

// A float outside an integer's range is undefined in C++, and differs between devices. Here it takes the value that
// x86 gives NumPy: the lowest int32 or int64, narrowed.
template <class To, class From>
constexpr To convert_built_in(From a) {
  if constexpr (!is_real<From> || is_real<To> || is_bool<To>) {
    return static_cast<To>(+a);
  } else if constexpr (sizeof(To) < 4 || (sizeof(To) == 4 && is_signed<To>)) {
    return static_cast<To>(a >= From(-0x1p31) && a < From(0x1p31) ? static_cast<int>(a) : -0x7fffffff - 1);
  } else {
    if (sizeof(To) == 8 && !is_signed<To> && a >= From(0x1p63)) return a < From(0x1p64) ? static_cast<To>(a) : To(0);
    return static_cast<To>(a >= From(-0x1p63) && a < From(0x1p63) ? static_cast<long>(a) : -0x7fffffffffffffffL - 1);
  }
}

// A complex number gives a real one its real part, and is true unless both parts are zero.
template <class To, class From>
To convert(From a) {
  if constexpr (is_half_type<From>) {
    return convert<To>(widen(a));
  } else if constexpr (is_complex_type<To> && is_complex_type<From>) {
    return {convert<typename To::Part>(a.re), convert<typename To::Part>(a.im)};
  } else if constexpr (is_complex_type<To>) {
    return {convert<typename To::Part>(a), 0};
  } else if constexpr (is_complex_type<From>) {
    if constexpr (is_built_in<To>) {
      if (is_bool<To>) return To(a.re != 0 || a.im != 0);
    }
    return convert<To>(a.re);
  } else if constexpr (!is_half_type<To>) {
    return convert_built_in<To>(a);
  } else if constexpr (is_real<From>) {
    return narrow<To>(a);
  } else {
    return narrow<To>(static_cast<double>(a));
  }
}

template <class T>
T inverse(T a) {
  if constexpr (is_real<T>) return T(1) / a;
  return convert<T>(1 / static_cast<double>(a));
}

// What argmin and argmax carry along a line.
template <class T>
struct Indexed {
  T value;
  long index;
};

// The one that is NaN, or else the extreme, or else the one with the lower index. So their order does not matter.
template <bool wants_max, class T>
Indexed<T> first_extreme(Indexed<T> a, Indexed<T> b) {
  const bool a_is_nan = is_nan(a.value);
  const bool b_is_nan = is_nan(b.value);
  const bool a_wins = (wants_max ? a.value > b.value : a.value < b.value) | (a_is_nan & !b_is_nan);
  const bool b_wins = (wants_max ? b.value > a.value : b.value < a.value) | (b_is_nan & !a_is_nan);
  const bool takes_b = b_wins | (!a_wins & (b.index < a.index));
  return {takes_b ? b.value : a.value, takes_b ? b.index : a.index};
}

}  // namespace shoal::math

#endif
