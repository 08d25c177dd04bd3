#include "call.hpp"

#include <shoal/elementwise.hpp>

namespace shoal::differential {

#define UNARY(name) FUNCTION(name, call.array())
#define BINARY(name) FUNCTION(name, call.at(0).operand(), call.at(1).operand())
#define OPERATOR(symbol) ROW(symbol, call.at(0).operand() symbol call.at(1).operand())
#define PREFIX(symbol) {#symbol "x", [](const Call& call) -> Results { return symbol call.array(); }}

Functions elementwise_functions() {
  // clang-format off
  return {
      UNARY(logical_not), UNARY(bitwise_invert), UNARY(abs), UNARY(negative), UNARY(positive), UNARY(sign),
      UNARY(square), UNARY(reciprocal), UNARY(real), UNARY(imag), UNARY(conj), UNARY(angle), UNARY(floor), UNARY(ceil),
      UNARY(trunc), UNARY(round), UNARY(isnan), UNARY(isinf), UNARY(isfinite), UNARY(signbit), UNARY(sqrt), UNARY(exp),
      UNARY(expm1), UNARY(log), UNARY(log1p), UNARY(log2), UNARY(log10), UNARY(sin), UNARY(cos), UNARY(tan),
      UNARY(asin), UNARY(acos), UNARY(atan), UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh),
      UNARY(atanh), UNARY(erf), UNARY(erfc), PREFIX(-), PREFIX(+), PREFIX(!), PREFIX(~),
      BINARY(add), BINARY(subtract), BINARY(multiply), BINARY(divide), BINARY(floor_divide), BINARY(remainder),
      BINARY(pow), BINARY(minimum), BINARY(maximum), BINARY(fmin), BINARY(fmax), BINARY(atan2), BINARY(hypot),
      BINARY(copysign), BINARY(nextafter), BINARY(logaddexp), BINARY(make_complex), BINARY(equal), BINARY(not_equal),
      BINARY(less), BINARY(less_equal), BINARY(greater), BINARY(greater_equal), BINARY(logical_and), BINARY(logical_or),
      BINARY(logical_xor), BINARY(bitwise_and), BINARY(bitwise_or), BINARY(bitwise_xor), BINARY(bitwise_left_shift),
      BINARY(bitwise_right_shift), OPERATOR(+), OPERATOR(-), OPERATOR(*), OPERATOR(/), OPERATOR(%), OPERATOR(==),
      OPERATOR(!=), OPERATOR(<), OPERATOR(<=), OPERATOR(>), OPERATOR(>=), OPERATOR(&&), OPERATOR(||), OPERATOR(&),
      OPERATOR(|), OPERATOR(^), OPERATOR(<<), OPERATOR(>>),
      FUNCTION(where, call.array(), call.at(1).operand(), call.at(2).operand()),
      FUNCTION(clip, call.array(), call.at(1).maybe(&Argument::operand), call.at(2).maybe(&Argument::operand)),
      ROW(astype, call.array().astype(call["dtype"].dtype()))};
  // clang-format on
}

}  // namespace shoal::differential
