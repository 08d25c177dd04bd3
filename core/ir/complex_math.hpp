// The ops of SHOAL_COMPLEX_OPS, with NumPy's meanings: C's branch cuts and special values, and an order that compares
// the real parts first. The host compiler and NVRTC both compile this text, and NVRTC has no headers.
#ifndef SHOAL_COMPLEX_MATH_HPP
#define SHOAL_COMPLEX_MATH_HPP

#ifndef __CUDACC_RTC__
#include "core/ir/scalar_math.hpp"
#endif

namespace shoal::math::complex_ops {

template <class R>
inline constexpr R ln2 = R(0.693147180559945309417);
template <class R>
inline constexpr R half_pi = R(1.57079632679489661923);
// Beside its square, 1 is lost.
template <class R>
inline constexpr R large = R(sizeof(R) == 4 ? 0x1p24 : 0x1p53);
// Sums of two numbers below this do not overflow, and numbers above its inverse have all their digits.
template <class R>
inline constexpr R huge = R(sizeof(R) == 4 ? 0x1p120 : 0x1p1000);
template <class R>
inline constexpr R max_exponent = R(sizeof(R) == 4 ? 88 : 709);

template <class R>
bool is_finite(R x) {
  return !is_nan(x - x);  // NOLINT(misc-redundant-expression)
}
template <class R>
bool is_infinite(R x) {
  return !is_finite(x) && !is_nan(x);
}
template <class R>
Complex<R> swapped(Complex<R> z) {
  return {z.im, z.re};
}
template <class R>
Complex<R> scaled(Complex<R> z, R factor) {
  return {z.re * factor, z.im * factor};
}

// Each op is a function of one or two complex numbers, but for this one.
template <class R>
Complex<R> make_complex(R re, R im) {
  return {re, im};
}
#define SHOAL_OF_ONE(Result, name) \
  template <class R>               \
  Result name(Complex<R> z)
#define SHOAL_OF_TWO(Result, name) \
  template <class R>               \
  Result name(Complex<R> a, Complex<R> b)

SHOAL_OF_ONE(R, imag) { return z.im; }
SHOAL_OF_ONE(R, abs) { return ::hypot(z.re, z.im); }
SHOAL_OF_ONE(Complex<R>, conj) { return {z.re, -z.im}; }
SHOAL_OF_ONE(Complex<R>, negative) { return {-z.re, -z.im}; }
SHOAL_OF_ONE(Complex<R>, round) { return {::rint(z.re), ::rint(z.im)}; }
SHOAL_OF_ONE(bool, isnan) { return is_nan(z.re) || is_nan(z.im); }
SHOAL_OF_ONE(bool, isinf) { return is_infinite(z.re) || is_infinite(z.im); }
SHOAL_OF_ONE(bool, isfinite) { return is_finite(z.re) && is_finite(z.im); }

SHOAL_OF_TWO(bool, equal) { return a.re == b.re && a.im == b.im; }
SHOAL_OF_TWO(bool, not_equal) { return !equal(a, b); }
SHOAL_OF_TWO(bool, less) { return (a.re < b.re && !is_nan(a.im) && !is_nan(b.im)) || (a.re == b.re && a.im < b.im); }
SHOAL_OF_TWO(bool, less_equal) { return less(a, b) || equal(a, b); }
SHOAL_OF_TWO(Complex<R>, minimum) { return isnan(a) || less_equal(a, b) ? a : b; }
SHOAL_OF_TWO(Complex<R>, maximum) { return isnan(a) || less_equal(b, a) ? a : b; }
SHOAL_OF_TWO(Complex<R>, fmin) { return isnan(b) || less_equal(a, b) ? a : b; }
SHOAL_OF_TWO(Complex<R>, fmax) { return isnan(b) || less_equal(b, a) ? a : b; }

SHOAL_OF_TWO(Complex<R>, add) { return {a.re + b.re, a.im + b.im}; }
SHOAL_OF_TWO(Complex<R>, subtract) { return {a.re - b.re, a.im - b.im}; }
SHOAL_OF_TWO(Complex<R>, multiply) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
SHOAL_OF_ONE(Complex<R>, square) { return multiply(z, z); }

// Smith's way, which never squares the divisor.
SHOAL_OF_TWO(Complex<R>, divide) {
  if (b.re == 0 && b.im == 0) return {a.re / ::fabs(b.re), a.im / ::fabs(b.re)};
  if (::fabs(b.re) >= ::fabs(b.im)) {
    const R ratio = b.im / b.re;
    const R size = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / size, (a.im - a.re * ratio) / size};
  }
  const R ratio = b.re / b.im;
  const R size = b.im + b.re * ratio;
  return {(a.re * ratio + a.im) / size, (a.im * ratio - a.re) / size};
}
SHOAL_OF_ONE(Complex<R>, reciprocal) { return divide<R>({1, 0}, z); }

SHOAL_OF_ONE(Complex<R>, sign) {
  if (is_infinite(z.re) != is_infinite(z.im))
    return is_infinite(z.re) ? Complex<R>{::copysign(R(1), z.re), 0} : Complex<R>{0, ::copysign(R(1), z.im)};
  const R size = abs(z);
  return size == 0 ? Complex<R>{0, 0} : Complex<R>{z.re / size, z.im / size};
}

SHOAL_OF_ONE(Complex<R>, sqrt) {
  if (is_infinite(z.im)) return {::fabs(z.im), z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const R size = ::fmax(::fabs(z.re), ::fabs(z.im));
  const R factor = size > huge<R> ? R(0.5) : size < 1 / huge<R> ? large<R> : 1;
  const auto near = scaled(z, factor * factor);
  const R longer = ::sqrt((::fabs(near.re) + abs(near)) / 2) / factor;
  const R shorter = ::fabs(z.im) / (2 * longer);
  return z.re < 0 ? Complex<R>{shorter, ::copysign(longer, z.im)} : Complex<R>{longer, ::copysign(shorter, z.im)};
}

// exp(x) times z, also where only exp(x) would overflow.
template <class R>
Complex<R> times_exp(R x, Complex<R> z) {
  if (x < max_exponent<R>) return scaled(z, ::exp(x));
  const R root = ::exp(x / 2);
  return scaled(scaled(z, root), root);
}

SHOAL_OF_ONE(Complex<R>, exp) {
  if (z.im == 0) return {::exp(z.re), z.im};
  if (is_infinite(z.re) && !is_finite(z.im)) return z.re < 0 ? Complex<R>{0, 0} : Complex<R>{z.re, z.im - z.im};
  return times_exp<R>(z.re, {::cos(z.im), ::sin(z.im)});
}
SHOAL_OF_ONE(Complex<R>, expm1) {
  if (!(::fabs(z.re) < 1)) return subtract<R>(exp(z), {1, 0});
  const R half = ::sin(z.im / 2);
  return {::expm1(z.re) * ::cos(z.im) - 2 * half * half, ::exp(z.re) * ::sin(z.im)};
}

SHOAL_OF_ONE(R, log_of_size) {
  const R longer = ::fmax(::fabs(z.re), ::fabs(z.im));
  const R shorter = ::fabs(z.re) == longer ? z.im : z.re;
  if (longer > R(0.7) && longer < R(1.4) && !isnan(z))
    return ::log1p((longer - 1) * (longer + 1) + shorter * shorter) / 2;
  const R factor = longer > huge<R> ? R(0.5) : longer < 1 / huge<R> ? large<R> : 1;
  return ::log(abs(scaled(z, factor))) - ::log(factor);
}
SHOAL_OF_ONE(Complex<R>, log) { return {log_of_size(z), ::atan2(z.im, z.re)}; }
SHOAL_OF_ONE(Complex<R>, log2) { return scaled(log(z), R(1.44269504088896340736)); }
SHOAL_OF_ONE(Complex<R>, log10) { return scaled(log(z), R(0.434294481903251827651)); }
SHOAL_OF_ONE(Complex<R>, log1p) {
  if (!(::fabs(z.re) < R(0.5) && ::fabs(z.im) < R(0.5))) return log<R>({z.re + 1, z.im});
  return {::log1p(z.re * (2 + z.re) + z.im * z.im) / 2, ::atan2(z.im, z.re + 1)};
}

// Small whole powers are products, which keeps those of whole numbers exact.
SHOAL_OF_TWO(Complex<R>, pow) {
  if (b.re == 0 && b.im == 0) return {1, 0};
  if (a.re == 0 && a.im == 0) return b.re > 0 ? Complex<R>{0, 0} : divide(a, a);
  if (b.im != 0 || ::fabs(b.re) >= 100 || b.re != ::rint(b.re)) return exp(multiply(b, log(a)));
  auto left = static_cast<int>(::fabs(b.re));
  for (; left % 2 == 0; left /= 2) a = square(a);
  auto result = a;
  for (left /= 2; left > 0; left /= 2) {
    a = square(a);
    if (left % 2 != 0) result = multiply(result, a);
  }
  return b.re < 0 ? reciprocal(result) : result;
}

SHOAL_OF_ONE(Complex<R>, sinh) {
  if (z.im == 0) return {::sinh(z.re), z.im};
  if (!is_finite(z.im) && (z.re == 0 || is_infinite(z.re))) return {z.re, z.im - z.im};
  if (::fabs(z.re) < max_exponent<R>) return {::sinh(z.re) * ::cos(z.im), ::cosh(z.re) * ::sin(z.im)};
  return times_exp<R>(::fabs(z.re), {::copysign(R(0.5), z.re) * ::cos(z.im), ::sin(z.im) / 2});
}
SHOAL_OF_ONE(Complex<R>, cosh) {
  if (z.im == 0) return {::cosh(z.re), ::copysign(R(1), z.re) * z.im};
  if (!is_finite(z.im) && z.re == 0) return {z.im - z.im, z.re};
  if (!is_finite(z.im) && is_infinite(z.re)) return {::fabs(z.re), z.im - z.im};
  if (::fabs(z.re) < max_exponent<R>) return {::cosh(z.re) * ::cos(z.im), ::sinh(z.re) * ::sin(z.im)};
  return times_exp<R>(::fabs(z.re), {::cos(z.im) / 2, ::copysign(R(0.5), z.re) * ::sin(z.im)});
}
SHOAL_OF_ONE(Complex<R>, tanh) {
  if (z.im == 0) return {::tanh(z.re), z.im};
  if (!is_finite(z.im)) {
    if (is_infinite(z.re)) return {::copysign(R(1), z.re), ::copysign(R(0), z.im)};
    return {z.re == 0 ? z.re : z.im - z.im, z.im - z.im};
  }
  const R sine = ::sin(z.im);
  const R cosine = ::cos(z.im);
  if (::fabs(z.re) > 22) return {::copysign(R(1), z.re), 4 * sine * cosine * ::exp(-2 * ::fabs(z.re))};
  const R hyperbolic = ::sinh(z.re);
  const R size = hyperbolic * hyperbolic + cosine * cosine;
  return {hyperbolic * ::cosh(z.re) / size, sine * cosine / size};
}
SHOAL_OF_ONE(Complex<R>, sin) { return swapped(sinh(swapped(z))); }
SHOAL_OF_ONE(Complex<R>, cos) { return cosh<R>({-z.im, z.re}); }
SHOAL_OF_ONE(Complex<R>, tan) { return swapped(tanh(swapped(z))); }

SHOAL_OF_ONE(bool, is_large) { return ::fabs(z.re) > large<R> || ::fabs(z.im) > large<R>; }

// These two go through the roots of 1 - z and 1 + z, as Kahan does, which cancels nothing.
SHOAL_OF_ONE(Complex<R>, asin) {
  if (is_large(z)) return {::atan2(z.re, ::fabs(z.im)), ::copysign(log_of_size(z) + ln2<R>, z.im)};
  if (z.re == 0) return {z.re, ::asinh(z.im)};
  const auto below = sqrt<R>({1 - z.re, -z.im});
  const auto above = sqrt<R>({1 + z.re, z.im});
  return {::atan2(z.re, below.re * above.re - below.im * above.im), ::asinh(below.re * above.im - below.im * above.re)};
}
SHOAL_OF_ONE(Complex<R>, acos) {
  if (is_large(z)) return {::atan2(::fabs(z.im), z.re), -::copysign(log_of_size(z) + ln2<R>, z.im)};
  if (z.re == 0) return {half_pi<R>, -::asinh(z.im)};
  const auto below = sqrt<R>({1 - z.re, -z.im});
  const auto above = sqrt<R>({1 + z.re, z.im});
  return {2 * ::atan2(below.re, above.re), ::asinh(above.re * below.im - above.im * below.re)};
}
SHOAL_OF_ONE(Complex<R>, asinh) { return swapped(asin(swapped(z))); }
SHOAL_OF_ONE(Complex<R>, acosh) {
  const auto angle = acos(z);
  return {::fabs(angle.im), ::copysign(angle.re, z.im)};
}

SHOAL_OF_ONE(Complex<R>, atanh) {
  if (is_large(z)) {
    const R size = abs(scaled(z, R(0.5)));
    return {isinf(z) ? ::copysign(R(0), z.re) : z.re / 4 / size / size,
            is_nan(z.im) || is_nan(size) ? z.im + z.re : ::copysign(half_pi<R>, z.im)};
  }
  if (z.re == 0) return {z.re, ::atan(z.im)};
  const R x = ::fabs(z.re);
  const R size = x == 1 && ::fabs(z.im) < 1 / large<R> ? (ln2<R> - ::log(::fabs(z.im))) / 2
                                                       : ::log1p(4 * x / ((1 - x) * (1 - x) + z.im * z.im)) / 4;
  const R angle = x == 1 && z.im != 0 ? ::atan2(::copysign(R(2), z.im), -::fabs(z.im))
                                      : ::atan2(2 * z.im, (1 - x) * (1 + x) - z.im * z.im);
  return {::copysign(size, z.re), angle / 2};
}
SHOAL_OF_ONE(Complex<R>, atan) { return swapped(atanh(swapped(z))); }

#undef SHOAL_OF_ONE
#undef SHOAL_OF_TWO

}  // namespace shoal::math::complex_ops

#endif
