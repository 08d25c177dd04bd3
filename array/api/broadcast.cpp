#include "array/api/broadcast.hpp"

#include "array/api/result_grid.hpp"
#include "core/base/bits.hpp"
#include "core/ir/scalar_value.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace shoal {
namespace {

int kind_order(DType dtype) {
  switch (info(dtype).kind) {
    case DTypeKind::boolean:
      return 0;
    case DTypeKind::unsigned_integer:
    case DTypeKind::signed_integer:
      return 1;
    case DTypeKind::floating:
      return 2;
    case DTypeKind::complex:
      return 3;
  }
  __builtin_unreachable();
}

}  // namespace

Dims common_shape(std::string_view function, std::span<const Dims> shapes) {
  Dims common;
  for (const auto& shape : shapes) {
    if (shape.size() > common.size()) common.insert(common.begin(), shape.size() - common.size(), 1);
    auto length = common.end() - std::ssize(shape);
    for (const auto own : shape) {
      if (*length == 1) *length = own;
      if (*length++ == own || own == 1) continue;
      std::vector<std::string> words;
      words.reserve(shapes.size());
      for (const auto& each : shapes) words.push_back(to_string(each));
      fail(Errc::invalid_argument, "{}: shapes {} do not broadcast together", function, fmt::join(words, " and "));
    }
  }
  return checked_dims(common);
}

Dims common_shape(std::string_view function, std::span<const Expr> inputs) {
  boost::container::small_vector<Dims, 3> shapes;
  for (const auto& input : inputs) shapes.push_back(input->shape());
  return common_shape(function, std::span(shapes.data(), shapes.size()));
}

Expr broadcast(const Expr& input, const Dims& shape) {
  IndexMap map(input->rank());
  for (std::size_t axis = 0; axis < map.size(); ++axis) {
    const auto outer = shape.size() - map.size() + axis;
    if (input->grid[axis].length() == shape[outer]) map[axis].axis = static_cast<int>(outer);
  }
  return view(input, map, shape);
}

DType common_dtype(std::span<const Operand> operands) {
  std::optional<DType> strong;
  auto weak = DType::boolean;
  // Floats go first: float32 holds an int8 and a uint16, but not the int32 that those two promote to.
  for (const auto& operand : operands) {
    const auto* array = std::get_if<Array>(&detail::Access::value(operand));
    if (array != nullptr && is_inexact(array->dtype())) strong = array->dtype();
  }
  for (const auto& operand : operands) {
    const auto& value = detail::Access::value(operand);
    if (const auto* array = std::get_if<Array>(&value)) {
      strong = result_type(strong.value_or(DType::boolean), array->dtype());
    } else {
      weak = common_number_dtype(weak, std::get<Scalar>(value).dtype());
    }
  }
  if (!strong) return weak;
  if (kind_order(*strong) >= kind_order(weak)) return *strong;
  if (is_float(*strong)) return result_type(*strong, DType::complex64);
  return is_integer(weak) ? DType::int64 : weak;  // beside an array, a number's size never chooses the dtype
}

Expr filled(Scalar value, DType dtype, Grid grid) {
  const auto bits = scalar_bits(value, dtype);
  // A constant has 64 bits, which for a complex128 are its real part.
  const auto imaginary_bits = dtype == DType::complex128 ? to_bits(imaginary_part(value)) : 0;
  if (imaginary_bits == 0) return constant(bits, dtype, std::move(grid));
  return combine(Op::make_complex,
                 {constant(bits, DType::float64, std::move(grid)), constant(imaginary_bits, DType::float64)});
}

Array own_array(const Operand& operand) { return array_of(operand_as(operand, common_dtype({&operand, 1}))); }

Expr operand_as(const Operand& operand, DType dtype) {
  const auto& value = detail::Access::value(operand);
  if (const auto* array = std::get_if<Array>(&value)) return cast(expression_of(*array), dtype);
  return filled(std::get<Scalar>(value), dtype);
}

Expr combine(Op op, Expression::Inputs inputs) {
  if (const auto half = inputs.back()->dtype; is_half(half) && op != Op::where) {
    for (auto& input : inputs) input = cast(input, DType::float32);
    const auto wide = combine(op, std::move(inputs));
    return is_float(wide->dtype) ? cast(wide, half) : wide;
  }
  const auto dtype = result_dtype(op, inputs.back()->dtype);
  const auto* widest = std::ranges::max_element(inputs, {}, &Expression::rank)->get();
  const auto is_cut_alike = [&](const Expr& input) {
    return input->rank() == 0 || input->shared_grid == widest->shared_grid || input->grid == widest->grid;
  };
  if (std::ranges::all_of(inputs, is_cut_alike))
    return make_sibling(expr::Apply{op}, dtype, widest->shared_grid, std::move(inputs));
  const std::span<const Expr> operands(inputs.data(), inputs.size());
  auto grid = result_grid(common_shape(info(op).name, operands), operands);
  for (auto& input : inputs) input = suited_to(grid, input);
  return make_expression(expr::Apply{op}, dtype, std::move(grid), std::move(inputs));
}

Array elementwise(Op op, std::initializer_list<Operand> operands) {
  auto dtype = operand_dtype(op, common_dtype(operands));
  // NumPy takes the narrowest float that holds each array, though the integer that holds both may be wider.
  const auto is_narrow = [](const Operand& operand) {
    const auto own = common_dtype({&operand, 1});
    return number_in(operand) == nullptr && itemsize(own) <= 2 && !is_half(own);
  };
  if (info(op).domain == Domain::reals && std::ranges::all_of(operands, is_narrow)) dtype = DType::float32;
  Expression::Inputs inputs;
  for (const auto& operand : operands) inputs.push_back(operand_as(operand, dtype));
  return array_of(combine(op, std::move(inputs)));
}

}  // namespace shoal
