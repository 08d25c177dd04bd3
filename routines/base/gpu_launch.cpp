#include "routines/base/gpu_launch.hpp"

#include "device/cuda/check.hpp"
#include "device/device.hpp"

namespace shoal {

bool is_gpu(const Device& device) { return device.info().kind == DeviceKind::cuda; }

void* stream_of(const Device& device) { return device.stream(); }

void check_cuda(int status, const char* doing) { cuda::check(static_cast<cudaError_t>(status), doing); }

void copy_on(Device& device, void* to, const void* from, std::int64_t size_bytes) {
  device.copy(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), size_bytes);
}

void launch_kernel(Device& device, const void* kernel, std::int64_t blocks, const void* argument, int threads) {
  auto* parameter = const_cast<void*>(argument);
  cuda::check(cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(blocks)), dim3(threads), &parameter, 0,
                               static_cast<cudaStream_t>(device.stream())),
              "launch a routine");
}

void zero_on_gpu(Device& device, void* start, std::int64_t size_bytes) {
  cuda::check(cudaMemsetAsync(start, 0, size_bytes, static_cast<cudaStream_t>(device.stream())), "clear memory");
}

int multiprocessors() {
  int gpu = 0;
  int count = 0;
  cuda::check(cudaGetDevice(&gpu), "find the current GPU");
  cuda::check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, gpu), "count a GPU's multiprocessors");
  return count;
}

}  // namespace shoal
