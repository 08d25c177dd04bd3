#include "routines/search/search.hpp"

#include "routines/base/routine_call.hpp"

namespace shoal {

Search check_search(const RoutineCall& call) {
  const auto dtype = call.routine.dtype;
  require_of_call(call.inputs.size() == 2 && (is_sorted_as_it_is(dtype) || dtype == DType::complex128));
  const auto count = std::ssize(call.inputs[1]) / item_bytes(dtype);
  return {.dtype = dtype,
          .counts_equal = arguments_of<1>(call.arguments)[0] != 0,
          .sorted = call.inputs[0].data(),
          .length = std::ssize(call.inputs[0]) / item_bytes(dtype),
          .values = call.inputs[1].data(),
          .count = count,
          .output = reinterpret_cast<std::int64_t*>(sized(call.output, {count}, DType::int64))};
}

}  // namespace shoal
