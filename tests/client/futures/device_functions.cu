#include <shoal/function.hpp>

namespace task_functions {
namespace {

__global__ void add_one(const std::int64_t* in, std::int64_t* out, std::int64_t count) {
  const auto i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = in[i] + 1;
}

shoal::DeviceArray plus_one_on(const shoal::DeviceArray& array, void* stream) {
  auto result = shoal::this_task().empty(array.shape(), array.dtype());
  const auto* in = array.data<std::int64_t>();
  auto* out = result.mutable_data<std::int64_t>();
  if (array.device() == shoal::DeviceKind::cpu) {
    for (std::int64_t i = 0; i < array.size(); ++i) out[i] = in[i] + 1;
  } else if (array.size() > 0) {
    const auto blocks = static_cast<unsigned>((array.size() + 255) / 256);
    add_one<<<blocks, 256, 0, static_cast<cudaStream_t>(stream)>>>(in, out, array.size());
  }
  return result;
}

}  // namespace

shoal::DeviceArray plus_one(const shoal::DeviceArray& array) { return plus_one_on(array, shoal::this_task().stream()); }
SHOAL_FUNCTION(plus_one);

shoal::DeviceArray plus_one_off_stream(const shoal::DeviceArray& array) { return plus_one_on(array, nullptr); }
SHOAL_FUNCTION(plus_one_off_stream);

std::pair<shoal::DeviceArray, int> plus_one_and_rank(const shoal::DeviceArray& array) {
  return {plus_one(array), array.ndim()};
}
SHOAL_FUNCTION(plus_one_and_rank);

}  // namespace task_functions
