// Elementwise operators and functions. Operands broadcast, and their dtypes promote, as in NumPy 2.
#pragma once

#include <shoal/array.hpp>

namespace shoal {

Array operator+(const Operand& a, const Operand& b);
Array operator-(const Operand& a, const Operand& b);
Array operator*(const Operand& a, const Operand& b);
/// True division: integers give float64.
Array operator/(const Operand& a, const Operand& b);
Array operator-(const Array& a);

/// NaN wins.
Array minimum(const Operand& a, const Operand& b);
Array maximum(const Operand& a, const Operand& b);

}  // namespace shoal
