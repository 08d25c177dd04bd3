#pragma once

#include <shoal/dtype.hpp>

#include <complex>
#include <cstdint>

namespace shoal::differential {

// Calls the function with a zero of the dtype's C++ type.
void with_element_type(DType dtype, const auto& function) {
  const auto call = [&](auto... zeros) { ((dtype_of<decltype(zeros)> == dtype ? function(zeros) : void()), ...); };
  call(false, std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}, std::uint8_t{}, std::uint16_t{},
       std::uint32_t{}, std::uint64_t{}, 0.0F, 0.0, Float16{}, BFloat16{}, std::complex<float>{},
       std::complex<double>{});
}

}  // namespace shoal::differential
