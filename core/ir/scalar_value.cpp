#include "core/ir/scalar_value.hpp"

#include "core/base/bits.hpp"
#include "core/base/fail.hpp"
#include "core/ir/dtype_table.hpp"
#include "core/ir/scalar_math.hpp"

#include <shoal/dtype_info.hpp>

#include <cmath>
#include <complex>

namespace shoal {

bool fits(Scalar value, DType dtype) {
  if (is_complex(value.dtype())) return is_complex(dtype) || dtype == DType::boolean;
  if (!is_integer(dtype)) return true;
  // A long double holds every 64-bit integer.
  const auto whole = std::trunc(value.as<long double>());
  const auto limits = iinfo(dtype);
  return whole >= limits.min && whole <= limits.max;
}

std::uint64_t scalar_bits(Scalar value, DType dtype) {
  if (!fits(value, dtype)) fail(Errc::invalid_argument, "{} does not fit {}", to_string(value), to_string(dtype));
  return visit_dtype(dtype, [value]<class T>(T) {
    if constexpr (math::is_built_in<T>) {
      if (!is_complex(value.dtype())) return to_bits(value.as<T>());
    }
    return to_bits(math::convert<T>(math::Complex<double>{value.as<double>(), imaginary_part(value)}));
  });
}

double imaginary_part(Scalar value) { return value.as<std::complex<double>>().imag(); }

DType common_number_dtype(DType a, DType b) {
  if (is_integer(a) && is_integer(b)) return is_unsigned_integer(a) ? a : b;
  return result_type(a, b);
}

std::string to_string(Scalar value) {
  if (is_complex(value.dtype())) return fmt::format("({}{:+}j)", value.as<double>(), imaginary_part(value));
  return visit_built_in(value.dtype(), [value]<class T>(T) { return fmt::to_string(value.as<T>()); });
}

}  // namespace shoal
