#include "device/device.hpp"

#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"

#include <thread>

namespace shoal {

void Device::finish() {
  mark();
  while (!pass_mark()) std::this_thread::yield();
}

std::unique_ptr<Device> open_device(DeviceKind kind, const std::string& gpu_uuid) {
  return kind == DeviceKind::cuda ? cuda::open(gpu_uuid) : cpu::open();
}

}  // namespace shoal
