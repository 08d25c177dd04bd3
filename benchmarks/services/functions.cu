#include "functions.hpp"

namespace {

__global__ void add_one(const double* in, double* out, std::int64_t count) {
  const auto i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = in[i] + 1;
}

}  // namespace

shoal::DeviceArray add_ones(const shoal::DeviceArray& input, int times) {
  const auto task = shoal::this_task();
  const auto count = input.size();
  std::array<shoal::DeviceArray, 2> outputs;
  const auto* in = input.data<double>();
  for (int pass = 0; pass < times; ++pass) {
    if (pass < 2) outputs[pass] = task.empty(input.shape());
    auto* out = outputs[pass % 2].mutable_data<double>();
    if (task.device() == shoal::DeviceKind::cuda) {
      const auto blocks = static_cast<unsigned>((count + 255) / 256);
      add_one<<<blocks, 256, 0, static_cast<cudaStream_t>(task.stream())>>>(in, out, count);
    } else {
      for (std::int64_t i = 0; i < count; ++i) out[i] = in[i] + 1;
    }
    in = out;
  }
  return outputs[(times - 1) % 2];
}
SHOAL_FUNCTION(add_ones);
