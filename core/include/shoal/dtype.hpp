#pragma once

#include <shoal/half.hpp>

#include <bit>
#include <cstddef>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace shoal {

/// The type of an array's elements.
enum class DType {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  float16,
  bfloat16,
  complex64,
  complex128,
};

/// NumPy's name, such as "float64" or "bool".
std::string_view to_string(DType dtype);
std::ostream& operator<<(std::ostream& out, DType dtype);
/// The size of one element in bytes.
std::size_t itemsize(DType dtype);
/// The dtype in which NumPy would combine arrays of these two. float16 and bfloat16 give float32.
DType result_type(DType a, DType b);

namespace detail {

// std::complex of float or double, and its twins in CUDA's libraries.
template <class T>
concept ComplexNumber = std::is_floating_point_v<typename T::value_type> && (sizeof(T) == 8 || sizeof(T) == 16) &&
                        sizeof(T) == 2 * sizeof(typename T::value_type) && requires(const T& number) {
                          number.real();
                          number.imag();
                        };

template <class T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= 8 && (std::is_integral_v<T> || sizeof(T) >= 4)) ||
                  std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16> || ComplexNumber<T>;

}  // namespace detail

/// The dtype that stores a C++ `T`: a number, a `std::complex`, a `Float16` or a `BFloat16`.
template <class T>
  requires detail::Element<std::remove_cv_t<T>>
inline constexpr DType dtype_of = [] {
  using Plain = std::remove_cv_t<T>;
  if (std::is_same_v<Plain, bool>) return DType::boolean;
  if (std::is_same_v<Plain, Float16>) return DType::float16;
  if (std::is_same_v<Plain, BFloat16>) return DType::bfloat16;
  if (detail::ComplexNumber<Plain>) return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::float32 : DType::float64;
  const DType with_sign[] = {DType::int8, DType::int16, DType::int32, DType::int64};         // NOLINT(*-c-arrays)
  const DType without_sign[] = {DType::uint8, DType::uint16, DType::uint32, DType::uint64};  // NOLINT(*-c-arrays)
  const auto width = std::countr_zero(sizeof(T)) % 4;
  return std::is_signed_v<T> ? with_sign[width] : without_sign[width];
}();

}  // namespace shoal
