#pragma once

#include "device/device_thread.hpp"

namespace shoal {

// The host, or a GPU whose memory the user has handed over. A GPU is only ever used from a thread of this class, so
// the user's threads keep their own current device.
class ClientDevice : public std::enable_shared_from_this<ClientDevice> {
 public:
  // Shared while anything uses it.
  static std::shared_ptr<ClientDevice> of(std::optional<int> gpu);

  explicit ClientDevice(std::optional<int> gpu);

  const Device& device() const { return *device_; }
  HostMemory allocate(std::int64_t size_bytes);
  HostMemory download(std::span<const std::byte> bytes);
  // Each piece copies its second view to its first. Waits for the user's earlier work, and for the copies.
  void copy(DType dtype, std::vector<Piece> pieces);

 private:
  void run(const DeviceThread::Job& job);

  std::unique_ptr<Device> device_;
  std::optional<DeviceThread> thread_;
};

}  // namespace shoal
