#include "routines/running_product/running_product.hpp"

#include "routines/base/routine_call.hpp"

namespace shoal {

RunningProduct check_running_product(const RoutineCall& call) {
  const auto dtype = call.routine.dtype;
  const auto shape = shape_around_axis(call);
  const auto number = arguments_of<4>(call.arguments)[3];
  require_of_call(dtype == DType::int64 || dtype == DType::float64 || dtype == DType::complex128);
  require_of_call(number <= static_cast<int>(ProductStep::running));
  const auto step = static_cast<ProductStep>(number);
  const auto spans = step == ProductStep::carries ? 1 : ceil_div(shape.length, product_span_length);
  const Dims whole{shape.outer, shape.length, shape.inner};
  const Dims per_span{shape.outer, spans, shape.inner};
  RunningProduct product{shape, dtype, step, spans, call.inputs[0].data()};
  product.output = sized(call.output, step == ProductStep::span_products ? per_span : whole, dtype);
  if (step == ProductStep::span_products) {
    require_of_call(call.extra_outputs.size() == 1);
    product.exponents = reinterpret_cast<std::int64_t*>(sized(call.extra_outputs[0], per_span, DType::int64));
  } else if (step == ProductStep::carries) {
    require_of_call(call.inputs.size() == 2);
    product.exponents = reinterpret_cast<std::int64_t*>(sized(call.inputs[1], whole, DType::int64));
  } else if (call.inputs.size() == 2) {
    product.carries = sized(call.inputs[1], per_span, dtype);
  }
  return product;
}

}  // namespace shoal
