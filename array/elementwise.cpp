#include "array/broadcast.hpp"

#include <shoal/elementwise.hpp>

namespace shoal {

Array operator+(const Operand& a, const Operand& b) { return elementwise(Op::add, {a, b}); }
Array operator-(const Operand& a, const Operand& b) { return elementwise(Op::subtract, {a, b}); }
Array operator*(const Operand& a, const Operand& b) { return elementwise(Op::multiply, {a, b}); }
Array operator/(const Operand& a, const Operand& b) { return elementwise(Op::divide, {a, b}); }
Array operator-(const Array& a) { return elementwise(Op::negative, {a}); }
Array minimum(const Operand& a, const Operand& b) { return elementwise(Op::minimum, {a, b}); }
Array maximum(const Operand& a, const Operand& b) { return elementwise(Op::maximum, {a, b}); }

}  // namespace shoal
