#include "routines/base/workspace.hpp"

#include "device/cuda/check.hpp"
#include "device/device.hpp"
#include "routines/base/gpu_launch.hpp"

namespace shoal {

void* Workspace::take_bytes(std::int64_t size_bytes) {
  void* start = left_.data();
  auto room = left_.size();
  if (start != nullptr && std::align(alignment, size_bytes, start, room) != nullptr) {
    left_ = left_.last(room - size_bytes);
    return start;
  }
  if (!is_gpu(device_)) return beyond_.emplace_back(allocate_host(size_bytes)).get();
  auto* stream = static_cast<cudaStream_t>(device_.stream());
  cuda::check(cudaMallocAsync(&start, size_bytes, stream), "allocate a library's workspace");
  return beyond_.emplace_back(start, [stream](void* memory) { cudaFreeAsync(memory, stream); }).get();
}

}  // namespace shoal
