// cuRAND's Box-Muller transform, without branches or library calls, so that a loop over it vectorises.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace shoal::cpu {

// Exact below 2^52. AVX2 cannot convert 64-bit integers.
inline double small_to_double(std::uint64_t value) {
  return std::bit_cast<double>(value | 0x4330000000000000) - 0x1p52;
}

// cuRAND's uniform in (0, 1] from two words.
inline double open_unit(std::uint64_t words) {
  const auto bits = (words & 0xffffffff) ^ (words >> 32 << 21);
  return (small_to_double(bits >> 32) * 0x1p32 + small_to_double(bits & 0xffffffff)) * 0x1p-53 + 0x1p-54;
}

// log(u) for a positive normal u = 2^e m, with m in [sqrt(1/2), sqrt(2)): log m = 2 atanh((m - 1) / (m + 1)).
inline double log_of_positive(double u) {
  constexpr auto split = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  const auto shifted = std::bit_cast<std::uint64_t>(u) + (std::bit_cast<std::uint64_t>(1.0) - split);
  const double exponent = small_to_double(shifted >> 52) - 1023;
  const auto mantissa = std::bit_cast<double>((shifted & 0xfffffffffffff) + split);
  const double s = (mantissa - 1) / (mantissa + 1);
  double series = 0;
#pragma GCC unroll 16
  for (int n = 19; n >= 3; n -= 2) series = (series + 1.0 / n) * (s * s);
  return exponent * std::numbers::ln2 + 2 * (s + s * series);
}

struct NormalPair {
  double first, second;
};

inline NormalPair box_muller(std::uint64_t front, std::uint64_t back) {
  const double radius = std::sqrt(-2 * log_of_positive(open_unit(front)));

  // The angle is a whole number of quarter turns, and a rest within an eighth of a turn for the Taylor series.
  const double quarters = 4 * open_unit(back);
  const double rounded = quarters + 0x1p52;
  const auto quadrant = std::bit_cast<std::uint64_t>(rounded);
  const double rest = (quarters - (rounded - 0x1p52)) * (std::numbers::pi / 2);
  double sine = 1;
  double cosine = 1;
#pragma GCC unroll 16
  for (int n = 16; n >= 2; n -= 2) {
    sine = 1 - sine * (rest * rest * (1.0 / (n * (n + 1))));
    cosine = 1 - cosine * (rest * rest * (1.0 / (n * (n - 1))));
  }
  sine *= rest;
  // -1 if the bit is set, and else 1. GCC does not vectorise a choice between doubles on an integer's bit.
  const auto sign = [](std::uint64_t word, int bit) {
    return std::bit_cast<double>(word >> bit << 63 | std::bit_cast<std::uint64_t>(1.0));
  };
  const bool odd = sign(quadrant, 0) < 0;
  return {radius * sign(quadrant, 1) * (odd ? cosine : sine), radius * sign(quadrant + 1, 1) * (odd ? sine : cosine)};
}

}  // namespace shoal::cpu
