#include "python/native/conversions.hpp"
#include "python/native/selection.hpp"

#include <shoal/elementwise.hpp>

namespace shoal::python {
namespace {

nb::object unary(Array (*function)(const Array&), nb::handle a) {
  if (auto selection = has_selections() ? selection_of(function, a) : nullptr)
    return to_python(Handle(std::move(selection)));
  return to_python(function(from<Array>(a)));
}

nb::object binary(Array (*function)(const Operand&, const Operand&), nb::handle a, nb::handle b) {
  if (auto selection = has_selections() ? selection_of(function, a, b) : nullptr)
    return to_python(Handle(std::move(selection)));
  const auto first = from<Operand>(a);
  return to_python(function(first, from<Operand>(b)));
}

}  // namespace

void add_elementwise(nb::module_& module) {
#define SHOAL_UNARY(name) define(module, #name, +[](nb::handle a) { return unary(name, a); });
#define SHOAL_BINARY(name) define(module, #name, +[](nb::handle a, nb::handle b) { return binary(name, a, b); });
  // clang-format off
  SHOAL_UNARY(abs) SHOAL_UNARY(negative) SHOAL_UNARY(positive) SHOAL_UNARY(sign) SHOAL_UNARY(square)
  SHOAL_UNARY(reciprocal) SHOAL_UNARY(real) SHOAL_UNARY(imag) SHOAL_UNARY(conj) SHOAL_UNARY(angle) SHOAL_UNARY(floor)
  SHOAL_UNARY(ceil) SHOAL_UNARY(trunc) SHOAL_UNARY(isnan) SHOAL_UNARY(isinf) SHOAL_UNARY(isfinite) SHOAL_UNARY(signbit)
  SHOAL_UNARY(sqrt) SHOAL_UNARY(exp) SHOAL_UNARY(expm1) SHOAL_UNARY(log) SHOAL_UNARY(log1p) SHOAL_UNARY(log2)
  SHOAL_UNARY(log10) SHOAL_UNARY(sin) SHOAL_UNARY(cos) SHOAL_UNARY(tan) SHOAL_UNARY(asin) SHOAL_UNARY(acos)
  SHOAL_UNARY(atan) SHOAL_UNARY(sinh) SHOAL_UNARY(cosh) SHOAL_UNARY(tanh) SHOAL_UNARY(asinh) SHOAL_UNARY(acosh)
  SHOAL_UNARY(atanh) SHOAL_UNARY(erf) SHOAL_UNARY(erfc) SHOAL_UNARY(logical_not) SHOAL_UNARY(bitwise_invert)

  SHOAL_BINARY(add) SHOAL_BINARY(subtract) SHOAL_BINARY(multiply) SHOAL_BINARY(divide) SHOAL_BINARY(floor_divide)
  SHOAL_BINARY(remainder) SHOAL_BINARY(pow) SHOAL_BINARY(minimum) SHOAL_BINARY(maximum) SHOAL_BINARY(fmin)
  SHOAL_BINARY(fmax) SHOAL_BINARY(atan2) SHOAL_BINARY(hypot) SHOAL_BINARY(copysign) SHOAL_BINARY(nextafter)
  SHOAL_BINARY(logaddexp) SHOAL_BINARY(equal) SHOAL_BINARY(not_equal) SHOAL_BINARY(less) SHOAL_BINARY(less_equal)
  SHOAL_BINARY(greater) SHOAL_BINARY(greater_equal) SHOAL_BINARY(logical_and) SHOAL_BINARY(logical_or)
  SHOAL_BINARY(logical_xor) SHOAL_BINARY(bitwise_and) SHOAL_BINARY(bitwise_or) SHOAL_BINARY(bitwise_xor)
  SHOAL_BINARY(bitwise_left_shift) SHOAL_BINARY(bitwise_right_shift)
      // clang-format on
      define<nb::module_, Array, const Array&, int>(module, "round", round);
  define(module, "where", where);
  define(module, "clip", clip);
  define(module, "astype", +[](const Array& a, DType dtype) { return a.astype(dtype); });
}

}  // namespace shoal::python
