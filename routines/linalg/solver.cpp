#include "routines/linalg/solver.hpp"

#include "device/device.hpp"
#include "routines/base/blas.hpp"
#include "routines/base/gpu_launch.hpp"

namespace shoal {

SolverTask::SolverTask(Device& on, const RoutineCall& routine_call)
    : device(on),
      call(routine_call),
      count(WordReader(call.arguments).next()),
      workspace(device, call.scratch),
      solver(is_gpu(device) ? cuda_solver(device, workspace) : lapack_solver()) {
  require_of_call(has_blas(call.routine.dtype) && !call.inputs.empty() && !call.inputs[0].empty());
}

Matrices SolverTask::in(Bytes buffer, std::int64_t rows, std::int64_t columns, std::optional<DType> dtype) const {
  const auto own = dtype.value_or(call.routine.dtype);
  return {own, sized(buffer, {count, columns, rows}, own), count, rows, columns};
}

Matrices SolverTask::take(std::int64_t rows, std::int64_t columns) {
  Matrices taken{call.routine.dtype, nullptr, count, rows, columns};
  taken.data = workspace.take(taken.size_bytes());
  return taken;
}

void SolverTask::copy_input(Matrices to) const {
  device.copy(to.data, in(call.inputs[0], to.rows, to.columns).data, to.size_bytes());
}

int* SolverTask::numbers(std::size_t extra_output, std::int64_t each) const {
  require_of_call(extra_output < call.extra_outputs.size());
  return reinterpret_cast<int*>(in(call.extra_outputs[extra_output], each, 1, DType::int32).data);
}

}  // namespace shoal
