#include "step.hpp"

#include "step_kernel.hpp"

void heat_step(shoal::BlockContext& context, double rate) {
  const auto* in = context.input(0).data<double>();
  auto* out = context.output().mutable_data<double>();
  const auto rows = context.output().shape()[0];
  const auto columns = context.output().shape()[1];
  if (context.device() == shoal::DeviceKind::cuda) {
    return launch_heat_step(in, out, rows, columns, rate, context.stream());
  }

  const auto pitch = columns + 2;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      const double* at = in + (row + 1) * pitch + column + 1;
      out[row * columns + column] = *at + rate * (at[-pitch] + at[pitch] + at[-1] + at[1] - 4 * *at);
    }
  }
}
SHOAL_FUNCTION(heat_step);
