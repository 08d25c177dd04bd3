#pragma once

#include <shoal/dtype.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

namespace shoal {

/// A C++ number, or a `std::complex`. Beside an array it is weakly typed, like a Python scalar in NumPy 2.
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

  template <detail::ComplexNumber T>
  Scalar(const T& value) : dtype_(DType::complex128), real_(value.real()), imaginary_(value.imag()) {}

  /// What it becomes on its own: boolean, int64, float64, complex128, or uint64 for an integer that needs it.
  DType dtype() const noexcept { return dtype_; }

  /// The value, converted as by `static_cast`. A real T gets the real part.
  template <class T>
  T as() const noexcept {
    if constexpr (detail::ComplexNumber<T>) {
      return T(as<typename T::value_type>(), static_cast<T::value_type>(imaginary_));
    } else if constexpr (std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>) {
      return T(as<double>());
    } else {
      if (dtype_ == DType::float64 || dtype_ == DType::complex128) return static_cast<T>(real_);
      if (dtype_ == DType::uint64) return static_cast<T>(static_cast<std::uint64_t>(integer_));
      return static_cast<T>(integer_);
    }
  }

 private:
  DType dtype_ = DType::float64;
  std::int64_t integer_ = 0;
  double real_ = 0;
  double imaginary_ = 0;
};

}  // namespace shoal
