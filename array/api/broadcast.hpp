#pragma once

#include "array/lower/expression.hpp"

#include <span>

namespace shoal {

// The shape that these broadcast to. `function` names the caller in the error if there is none.
Dims common_shape(std::string_view function, std::span<const Dims> shapes);
Dims common_shape(std::string_view function, std::span<const Expr> inputs);

// `input` repeated to fill `shape`, which it must broadcast to.
Expr broadcast(const Expr& input, const Dims& shape);

// The dtype that operands promote to. Numbers are weak: they only decide between bool, integer, float and complex.
DType common_dtype(std::span<const Operand> operands);

// Null for an array.
inline const Scalar* number_in(const Operand& operand) { return std::get_if<Scalar>(&detail::Access::value(operand)); }

// An array of one value. Throws if that does not fit the dtype.
Expr filled(Scalar value, DType dtype, Grid grid = {});

// The operand as an array of its own dtype.
Array own_array(const Operand& operand);
// The operand as an array of this dtype.
Expr operand_as(const Operand& operand, DType dtype);

// The dtype in which arithmetic on `dtype` is done: float32 for half floats.
constexpr DType widened(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }
// float64 or complex128.
constexpr DType in_double(DType dtype) { return is_complex(dtype) ? DType::complex128 : DType::float64; }

// `op` over inputs of the dtype that it computes in, broadcast together.
Expr combine(Op op, Expression::Inputs inputs);

// `op` with NumPy's promotion.
Array elementwise(Op op, std::initializer_list<Operand> operands);

}  // namespace shoal
