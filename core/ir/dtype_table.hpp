#pragma once

#include "core/ir/number_types.hpp"

#include <shoal/dtype.hpp>

#include <array>
#include <cstdint>
#include <string_view>

// X(enumerator, C++ type, NumPy's name, kind, accumulator, real type), with DTypeInfo's meanings. The rows are in the
// order of DType, on which nothing else depends. The types are spelled without headers for NVRTC.
#define SHOAL_DTYPES(X)                                                                \
  X(boolean, bool, "bool", boolean, int64, boolean)                                    \
  X(int8, signed char, "int8", signed_integer, int64, int8)                            \
  X(int16, short, "int16", signed_integer, int64, int16)                               \
  X(int32, int, "int32", signed_integer, int64, int32)                                 \
  X(int64, long, "int64", signed_integer, int64, int64)                                \
  X(uint8, unsigned char, "uint8", unsigned_integer, uint64, uint8)                    \
  X(uint16, unsigned short, "uint16", unsigned_integer, uint64, uint16)                \
  X(uint32, unsigned int, "uint32", unsigned_integer, uint64, uint32)                  \
  X(uint64, unsigned long, "uint64", unsigned_integer, uint64, uint64)                 \
  X(float32, float, "float32", floating, float64, float32)                             \
  X(float64, double, "float64", floating, float64, float64)                            \
  X(float16, shoal::math::Half, "float16", floating, float64, float16)                 \
  X(bfloat16, shoal::math::BrainFloat, "bfloat16", floating, float64, bfloat16)        \
  X(complex64, shoal::math::Complex<float>, "complex64", complex, complex128, float32) \
  X(complex128, shoal::math::Complex<double>, "complex128", complex, complex128, float64)

namespace shoal {

// Promotion takes the earliest kind that can hold the values.
enum class DTypeKind : std::uint8_t { boolean, unsigned_integer, signed_integer, floating, complex };

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  std::string_view cpp_name;
  std::int64_t size_bytes;
  DTypeKind kind;
  DType accumulator;  // in which its sums and products are formed
  DType real;         // of its real part, and of its magnitude
};

#define SHOAL_ROW(enumerator, type, name, kind, accumulator, real) \
  DTypeInfo{DType::enumerator, name, #type, sizeof(type), DTypeKind::kind, DType::accumulator, DType::real},
inline constexpr std::array dtype_table{SHOAL_DTYPES(SHOAL_ROW)};
#undef SHOAL_ROW

inline constexpr int dtype_count = static_cast<int>(dtype_table.size());

// Code that relies on this asserts it, so that the compiler leads the author of a new dtype there.
inline constexpr std::int64_t max_item_bytes = [] {
  std::int64_t most = 0;
  for (const auto& row : dtype_table) most = row.size_bytes > most ? row.size_bytes : most;
  return most;
}();

[[noreturn]] void refuse_unknown_dtype(DType dtype);
[[noreturn]] void refuse_unexpected_dtype(DType dtype);

// Throws for a number that is no DType.
constexpr const DTypeInfo& info(DType dtype) {
  const auto index = static_cast<std::size_t>(dtype);
  if (index >= dtype_table.size()) refuse_unknown_dtype(dtype);
  return dtype_table[index];
}

constexpr bool is_float(DType dtype) { return info(dtype).kind == DTypeKind::floating; }
constexpr bool is_half(DType dtype) { return is_float(dtype) && info(dtype).size_bytes == 2; }
constexpr bool is_complex(DType dtype) { return info(dtype).kind == DTypeKind::complex; }
constexpr bool is_inexact(DType dtype) { return is_float(dtype) || is_complex(dtype); }
// Whether C++ has a type for it.
constexpr bool is_built_in(DType dtype) { return !is_half(dtype) && !is_complex(dtype); }
constexpr bool is_signed_integer(DType dtype) { return info(dtype).kind == DTypeKind::signed_integer; }
constexpr bool is_unsigned_integer(DType dtype) { return info(dtype).kind == DTypeKind::unsigned_integer; }
constexpr bool is_integer(DType dtype) { return is_signed_integer(dtype) || is_unsigned_integer(dtype); }

constexpr std::string_view cpp_name(DType dtype) { return info(dtype).cpp_name; }
// itemsize(), signed like every other size.
constexpr std::int64_t item_bytes(DType dtype) { return info(dtype).size_bytes; }

// Calls visitor(T{}) with the C++ type of the dtype.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
#define SHOAL_CASE(enumerator, type, ...) \
  case DType::enumerator:                 \
    return visitor(std::type_identity_t<type>{});
    SHOAL_DTYPES(SHOAL_CASE)
#undef SHOAL_CASE
  }
  refuse_unknown_dtype(dtype);
}

// The same for code that has only built-in types. It throws for any other dtype.
template <class Visitor>
decltype(auto) visit_built_in(DType dtype, Visitor&& visitor) {
  return visit_dtype(dtype, [&]<class T>(T zero) -> std::invoke_result_t<Visitor, double> {
    if constexpr (math::is_built_in<T>) {
      return visitor(zero);
    } else {
      refuse_unexpected_dtype(dtype);
    }
  });
}

// The dtype of a type that visit_dtype() gives.
template <class T>
inline constexpr DType dtype_for = [] {
#define SHOAL_CASE(enumerator, type, ...) \
  if (std::is_same_v<T, type>) return DType::enumerator;
  SHOAL_DTYPES(SHOAL_CASE)
#undef SHOAL_CASE
  refuse_unknown_dtype({});
}();

}  // namespace shoal
