#include "routines/fft/fft.hpp"

#include "routines/base/workspace.hpp"

namespace shoal {
namespace {

FftShape shape_of(const Routine& routine, std::span<const std::int64_t> arguments) {
  const auto [lines, length, kind] = arguments_of<3>(arguments);
  require_of_call(is_complex(routine.dtype) && length > 0 && kind <= static_cast<int>(FftKind::to_real));
  require_of_call(product(checked_dims({lines, length})) <= max_elements / 16);
  return {routine.dtype, lines, length, static_cast<FftKind>(kind)};
}

}  // namespace

Fft check_fft(const RoutineCall& call) {
  const auto shape = shape_of(call.routine, call.arguments);
  require_of_call(call.inputs.size() == 1);
  return {shape, sized(call.inputs[0], {shape.lines, shape.input_length()}, shape.input_dtype()),
          sized(call.output, {shape.lines, shape.output_length()}, shape.output_dtype()), call.scratch};
}

// cuFFT usually asks for as much as the spectrum takes. It overwrites the input of to_real, which is therefore copied.
std::int64_t fft_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments) {
  const auto shape = shape_of(routine, arguments);
  return (shape.kind == FftKind::to_real ? 2 : 1) *
         (shape.lines * shape.frequencies() * item_bytes(shape.dtype) + Workspace::alignment);
}

}  // namespace shoal
