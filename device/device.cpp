#include "device/device.hpp"

#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"

namespace shoal {

std::unique_ptr<Device> open_device(DeviceKind kind, const std::string& gpu) {
  return kind == DeviceKind::cuda ? cuda::open(gpu) : cpu::open();
}

}  // namespace shoal
