#include "routines/gather/gather_along.hpp"

#include "routines/base/routine_call.hpp"

namespace shoal {

GatherAlong check_gather_along(const RoutineCall& call) {
  const auto shape = shape_around_axis(call);
  const auto count = arguments_of<4>(call.arguments)[3];
  require_of_call(call.inputs.size() == 2 && shape.length > 0);
  const Dims taken{shape.outer, count, shape.inner};
  return {shape,
          count,
          item_bytes(call.routine.dtype),
          call.inputs[0].data(),
          reinterpret_cast<std::int64_t*>(sized(call.inputs[1], taken, DType::int64)),
          sized(call.output, taken, call.routine.dtype)};
}

}  // namespace shoal
