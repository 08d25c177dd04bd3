#pragma once

#include <shoal/dtype.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

namespace shoal {

/// A C++ number. Beside an array it is weakly typed, like a Python scalar in NumPy 2.
class Scalar {
 public:
  template <class T>
    requires std::is_arithmetic_v<T>
  Scalar(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      real_ = static_cast<double>(value);
    } else {
      integer_ = static_cast<std::int64_t>(+value);
      dtype_ = std::is_unsigned_v<T> && integer_ < 0 ? DType::uint64 : DType::int64;
      if (std::is_same_v<T, bool>) dtype_ = DType::boolean;
    }
  }

  /// What it becomes on its own: boolean, int64, float64, or uint64 for an integer that needs it.
  DType dtype() const noexcept { return dtype_; }

  /// The value, converted as by `static_cast`.
  template <class T>
  T as() const noexcept {
    if (dtype_ == DType::float64) return static_cast<T>(real_);
    if (dtype_ == DType::uint64) return static_cast<T>(static_cast<std::uint64_t>(integer_));
    return static_cast<T>(integer_);
  }

 private:
  DType dtype_ = DType::float64;
  std::int64_t integer_ = 0;
  double real_ = 0;
};

}  // namespace shoal
