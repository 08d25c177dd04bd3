// cuRAND's Box-Muller transform, without branches or library calls, so that a loop over it vectorises. Every operation
// is one that IEEE 754 rounds exactly, so both devices give the same bits.
#pragma once

#include "device/both_devices.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>

namespace shoal {

template <class To, class From>
SHOAL_BOTH_DEVICES To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// cuRAND's uniform in (0, 1] from two words: (bits + 1/2) / 2^53, rounded once. AVX2 cannot convert 64-bit integers, so
// each half goes into the mantissa of a power of two, 2^31 or 2^-2, which is then taken off.
SHOAL_BOTH_DEVICES inline double open_unit(std::uint64_t words) {
  const auto bits = (words & 0xffffffff) ^ (words >> 32 << 21);
  const auto high = same_bits<double>(bits >> 32 | 0x41e0000000000000);
  const auto low = same_bits<double>((bits & 0xffffffff) << 1 | 0x3fd0000000000001);
  return (high - (0x1p31 + 0x1p-2)) + low;
}

// first + x (second + x (...))
template <class... Rest>
SHOAL_BOTH_DEVICES double polynomial(double x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return std::fma(polynomial(x, rest...), x, first);
  }
}

// The three steps below are apart because a GPU branches to divide and to take a root. Between those, it can load each
// coefficient once for several pairs.

// u = 2^exponent m, with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh(ratio).
struct SplitUnit {
  double exponent, ratio;
};

SHOAL_BOTH_DEVICES inline SplitUnit split_unit(std::uint64_t front) {
  constexpr std::uint64_t split = 0x3fe6a09e00000000;  // about sqrt(1/2)
  const auto shifted = same_bits<std::uint64_t>(open_unit(front)) + (0x3ff0000000000000 - split);
  const auto mantissa = same_bits<double>((shifted & 0xfffffffffffff) + split);
  return {same_bits<double>(shifted >> 52 | 0x4330000000000000) - (0x1p52 + 1023), (mantissa - 1) / (mantissa + 1)};
}

struct Polar {
  double radius_squared, sine, cosine;
};

SHOAL_BOTH_DEVICES inline Polar to_polar(SplitUnit u, std::uint64_t back) {
  const double series = polynomial(u.ratio * u.ratio, -4.0, -4.0 / 3, -4.0 / 5, -4.0 / 7, -4.0 / 9, -4.0 / 11,
                                   -4.0 / 13, -4.0 / 15, -4.0 / 17, -4.0 / 19);
  const double minus_two_log = std::fma(u.exponent, -2 * std::numbers::ln2, u.ratio * series);

  // The angle is a whole number of quarter turns, and a rest within an eighth of a turn for the Taylor series.
  const double turns = open_unit(back);
  const double rounded = turns + 0x1p50;
  const auto quadrant = same_bits<std::uint64_t>(rounded);
  const double rest = (turns - (rounded - 0x1p50)) * (2 * std::numbers::pi);
  const double sine = rest * polynomial(rest * rest, 1.0, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880,
                                        -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000);
  const double cosine = polynomial(rest * rest, 1.0, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800,
                                   1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000);

  // An odd quadrant swaps the two. GCC does not vectorise a choice between doubles on an integer's bit.
  const bool odd = same_bits<double>(quadrant << 63 | 0x3ff0000000000000) < 0;
  const auto with_sign = [](double value, std::uint64_t quarters) {
    return same_bits<double>(same_bits<std::uint64_t>(value) ^ (quarters >> 1 << 63));
  };
  return {minus_two_log, with_sign(odd ? cosine : sine, quadrant), with_sign(odd ? sine : cosine, quadrant + 1)};
}

struct NormalPair {
  double first, second;
};

SHOAL_BOTH_DEVICES inline NormalPair to_normals(Polar polar) {
  const double radius = std::sqrt(polar.radius_squared);
  return {radius * polar.sine, radius * polar.cosine};
}

}  // namespace shoal
