#include "routines/base/routine_call.hpp"

#include "core/ir/dtype_table.hpp"

namespace shoal {

void require_of_call(bool holds) {
  if (!holds) fail(Errc::invalid_argument, "malformed task: a routine's arguments do not match its chunks");
}

std::byte* sized(Bytes buffer, const Dims& shape, DType dtype) {
  require_of_call(buffer.size() == static_cast<std::size_t>(product(checked_dims(shape))) * itemsize(dtype));
  return buffer.data();
}

AroundAxis shape_around_axis(const RoutineCall& call) {
  require_of_call(call.arguments.size() >= 3 && !call.inputs.empty());
  const AroundAxis shape{call.arguments[0], call.arguments[1], call.arguments[2]};
  sized(call.inputs[0], {shape.outer, shape.length, shape.inner}, call.routine.dtype);
  return shape;
}

}  // namespace shoal
