#include "core/base/fail.hpp"
#include "core/ir/dtype_table.hpp"
#include "core/ir/number_types.hpp"

#include <shoal/dtype_info.hpp>

#include <cmath>

namespace shoal {

Float16::Float16(double value) noexcept : bits(math::narrow<math::Half>(value).bits) {}
Float16::operator float() const noexcept { return math::widen(math::Half{bits}); }
BFloat16::BFloat16(double value) noexcept : bits(math::narrow<math::BrainFloat>(value).bits) {}
BFloat16::operator float() const noexcept { return math::widen(math::BrainFloat{bits}); }

bool can_cast(DType from, DType to) { return result_type(from, to) == to; }

bool isdtype(DType dtype, std::string_view kind) {
  if (kind == "bool") return info(dtype).kind == DTypeKind::boolean;
  if (kind == "signed integer") return is_signed_integer(dtype);
  if (kind == "unsigned integer") return is_unsigned_integer(dtype);
  if (kind == "integral") return is_integer(dtype);
  if (kind == "real floating") return is_float(dtype);
  if (kind == "complex floating") return is_complex(dtype);
  if (kind == "numeric") return info(dtype).kind != DTypeKind::boolean;
  fail(Errc::invalid_argument, R"(isdtype: {:?} is not a kind, such as "integral" or "real floating")", kind);
}

FloatInfo finfo(DType dtype) {
  if (!is_inexact(dtype)) fail(Errc::invalid_argument, "finfo: {} is not a floating-point dtype", to_string(dtype));
  const auto part = info(dtype).real;
  const auto bits = static_cast<int>(8 * item_bytes(part));
  const int exponent_bits = part == DType::float64 ? 11 : part == DType::float16 ? 5 : 8;
  const int max_exponent = (1 << (exponent_bits - 1)) - 1;
  const double eps = std::ldexp(1, exponent_bits + 1 - bits);
  const double max = std::ldexp(2 - eps, max_exponent);
  return {bits, eps, max, -max, std::ldexp(1, 1 - max_exponent), part};
}

IntegerInfo iinfo(DType dtype) {
  if (!is_integer(dtype)) fail(Errc::invalid_argument, "iinfo: {} is not an integer dtype", to_string(dtype));
  const auto bits = static_cast<int>(8 * item_bytes(dtype));
  const std::uint64_t max = UINT64_MAX >> (64 - bits + (is_signed_integer(dtype) ? 1 : 0));
  return {bits, max, is_signed_integer(dtype) ? -static_cast<std::int64_t>(max) - 1 : 0, dtype};
}

}  // namespace shoal
