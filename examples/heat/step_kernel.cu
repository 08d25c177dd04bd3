#include "step_kernel.hpp"

namespace {

constexpr int threads = 256;
constexpr std::int64_t max_grid_rows = 65535;

__global__ void step(const double* __restrict__ in, double* __restrict__ out, std::int64_t rows, std::int64_t columns,
                     double rate) {
  const auto column = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (column >= columns) return;
  const auto pitch = columns + 2;
  for (std::int64_t row = blockIdx.y; row < rows; row += gridDim.y) {
    const double* at = in + (row + 1) * pitch + column + 1;
    out[row * columns + column] = *at + rate * (at[-pitch] + at[pitch] + at[-1] + at[1] - 4 * *at);
  }
}

}  // namespace

// shoal checks the launch, and waits for the stream.
void launch_heat_step(const double* in, double* out, std::int64_t rows, std::int64_t columns, double rate,
                      void* stream) {
  const dim3 grid(static_cast<unsigned>((columns + threads - 1) / threads),
                  static_cast<unsigned>(rows < max_grid_rows ? rows : max_grid_rows));
  step<<<grid, threads, 0, static_cast<cudaStream_t>(stream)>>>(in, out, rows, columns, rate);
}
