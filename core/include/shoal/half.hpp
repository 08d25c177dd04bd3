// The elements of float16 and bfloat16 arrays. They only store numbers: arithmetic on them gives floats.
#pragma once

#include <cstdint>

namespace shoal {

/// IEEE 754's binary16, with the bits of CUDA's `__half`.
struct Float16 {
  Float16() = default;
  /// Rounds to the nearest.
  explicit Float16(double value) noexcept;
  operator float() const noexcept;

  std::uint16_t bits;
};

/// The upper half of a float, with the bits of CUDA's `__nv_bfloat16`.
struct BFloat16 {
  BFloat16() = default;
  /// Rounds to the nearest.
  explicit BFloat16(double value) noexcept;
  operator float() const noexcept;

  std::uint16_t bits;
};

}  // namespace shoal
