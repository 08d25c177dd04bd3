// What the expressions of the op table may call. The host compiler and NVRTC both compile this text, so it includes
// nothing.
#ifndef SHOAL_SCALAR_MATH_HPP
#define SHOAL_SCALAR_MATH_HPP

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

// A float outside an integer's range is undefined in C++, and differs between devices. Here it takes the value that
// x86 gives NumPy: the lowest int32 or int64, narrowed.
template <class To, class From>
constexpr To convert(From a) {
  if constexpr (!is_real<From> || is_real<To> || is_bool<To>) {
    return static_cast<To>(+a);
  } else if constexpr (sizeof(To) < 4 || (sizeof(To) == 4 && is_signed<To>)) {
    return static_cast<To>(a >= From(-0x1p31) && a < From(0x1p31) ? static_cast<int>(a) : -0x7fffffff - 1);
  } else {
    if (sizeof(To) == 8 && !is_signed<To> && a >= From(0x1p63)) return a < From(0x1p64) ? static_cast<To>(a) : To(0);
    return static_cast<To>(a >= From(-0x1p63) && a < From(0x1p63) ? static_cast<long>(a) : -0x7fffffffffffffffL - 1);
  }
}

}  // namespace shoal::math

#endif
