#include "routines/sort/sort.hpp"

#include "routines/base/routine_call.hpp"
#include "routines/sort/gpu_sorts.hpp"

namespace shoal {
namespace {

// A sort without its buffers.
Sort described_by(const Routine& routine, std::span<const std::int64_t> arguments) {
  const auto [lines, length] = arguments_of<2>(arguments);
  if (length > max_sorted_length)
    fail(Errc::invalid_argument, "sort: a chunk has a line of over 2^30 elements; use smaller chunks");
  require_of_call(is_sorted_as_it_is(routine.dtype) && product(checked_dims({lines, length})) <= max_elements / 4);
  return {routine.dtype, lines, length, nullptr, nullptr, {}};
}

Sort checked(const RoutineCall& call, DType result) {
  auto sort = described_by(call.routine, call.arguments);
  require_of_call(call.inputs.size() == 1);
  sort.input = sized(call.inputs[0], {sort.count()}, sort.dtype);
  sort.output = sized(call.output, {sort.count()}, result);
  sort.scratch = call.scratch;
  return sort;
}

}  // namespace

Sort check_sort(const RoutineCall& call) { return checked(call, call.routine.dtype); }
Sort check_argsort(const RoutineCall& call) { return checked(call, DType::int64); }

std::int64_t sort_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments) {
  const auto sort = described_by(routine, arguments);
  return sort.length <= sorted_tile_length ? 0 : sort.count() * item_bytes(sort.dtype) + gpu_sort_overhead(sort.length);
}

// One line of keys, each with its position.
std::int64_t argsort_scratch_on_cpu(const Routine& routine, std::span<const std::int64_t> arguments) {
  return described_by(routine, arguments).length * item_bytes(DType::int64);
}

// The keys once, since the output holds their other copy, and the positions twice.
std::int64_t argsort_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments) {
  const auto sort = described_by(routine, arguments);
  return sort.count() * (item_bytes(sort.dtype) + 8) + gpu_sort_overhead(sort.length);
}

}  // namespace shoal
