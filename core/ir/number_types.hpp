// The elements that C++ has no type for. The host compiler and NVRTC both compile this text, and NVRTC has no headers.
#ifndef SHOAL_NUMBER_TYPES_HPP
#define SHOAL_NUMBER_TYPES_HPP

#ifndef __CUDACC_RTC__
#include <string.h>
#endif

namespace shoal::math {

// Programs only move and convert these two. Their arithmetic is that of float, rounded once more.
struct Half {
  unsigned short bits;
};
struct BrainFloat {
  unsigned short bits;
};

template <class Real>
struct
#ifdef __CUDACC_RTC__
    alignas(2 * sizeof(Real))  // for a single load
#endif
    Complex {
  using Part = Real;
  Real re, im;
};

template <class T>
inline constexpr bool is_half_type = false;
template <>
inline constexpr bool is_half_type<Half> = true;
template <>
inline constexpr bool is_half_type<BrainFloat> = true;
template <class T>
inline constexpr bool is_complex_type = false;
template <class Real>
inline constexpr bool is_complex_type<Complex<Real>> = true;
template <class T>
inline constexpr bool is_built_in = !is_half_type<T> && !is_complex_type<T>;

template <class To, class From>
To same_bits(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

inline float widen(BrainFloat value) { return same_bits<float>(unsigned{value.bits} << 16U); }

inline float widen(Half value) {
#ifdef __CUDACC_RTC__
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(value.bits));
  return result;
#else
  const unsigned size = (value.bits & 0x7fffU) << 13U;
  const auto finite = same_bits<unsigned>(same_bits<float>(size) * 0x1p112F);
  return same_bits<float>((size >= 0x7c00U << 13U ? size | 0x7f800000U : finite) | (value.bits & 0x8000U) << 16U);
#endif
}

// To the nearest, and to the even one of two that are equally near.
template <class To>
To narrow(float value);

template <>
inline BrainFloat narrow(float value) {
  const auto bits = same_bits<unsigned>(value);
  const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
  return {static_cast<unsigned short>((is_nan ? bits | 0x400000U : bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U)};
}

template <>
inline Half narrow(float value) {
#ifdef __CUDACC_RTC__
  Half result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
  return result;
#else
  const auto bits = same_bits<unsigned>(value);
  const unsigned size = bits & 0x7fffffffU;
  const unsigned normal = (size - (112U << 23U) + 0xfffU + (size >> 13U & 1U)) >> 13U;
  // Beside a half, the last bit of a float is worth that of a subnormal Half, so the addition does the rounding.
  const unsigned subnormal = same_bits<unsigned>(same_bits<float>(size) + 0.5F) - 0x3f000000U;
  const unsigned finite = size < 0x38800000U ? subnormal : normal;
  const unsigned special = size > 0x7f800000U ? 0x7e00U : 0x7c00U;
  return {static_cast<unsigned short>((size >= 0x477ff000U ? special : finite) | (bits >> 16U & 0x8000U))};
#endif
}

// The float in between is cut off and made odd if it is inexact, so that the result is as if rounded once.
template <class To>
To narrow(double value) {
  const auto near = static_cast<float>(value);
  const double back = near;
  const unsigned overshoots = (value < 0 ? back < value : back > value) ? 1 : 0;
  return narrow<To>(same_bits<float>((same_bits<unsigned>(near) - overshoots) | (back != value ? 1U : 0U)));
}

}  // namespace shoal::math

#endif
