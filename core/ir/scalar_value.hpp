#pragma once

#include <shoal/scalar.hpp>

#include <string>

namespace shoal {

// Whether converting keeps the value, but for a fraction or rounding.
bool fits(Scalar value, DType dtype);

// The value as a `dtype`, but for the imaginary part of a complex128. Throws if it does not fit.
std::uint64_t scalar_bits(Scalar value, DType dtype);
double imaginary_part(Scalar value);

// Of two numbers' own dtypes, the one that they take together. That is uint64 if one is an integer that needs it.
DType common_number_dtype(DType a, DType b);

std::string to_string(Scalar value);

}  // namespace shoal
