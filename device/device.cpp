#include "device/device.hpp"

#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"

namespace shoal {

void Device::download_rows(std::byte* to, std::int64_t pitch, Bytes chunk, std::int64_t row_bytes) {
  for (std::int64_t row = 0; row * row_bytes < std::ssize(chunk); ++row) {
    copy(to + row * pitch, chunk.data() + row * row_bytes, row_bytes);
  }
}

std::unique_ptr<Device> open_device(DeviceKind kind, const std::string& gpu) {
  return kind == DeviceKind::cuda ? cuda::open(gpu) : cpu::open();
}

}  // namespace shoal
