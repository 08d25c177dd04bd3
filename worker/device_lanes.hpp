#pragma once

#include "device/device_thread.hpp"
#include "worker/graphs/actions.hpp"

#include <array>

namespace shoal {

// A worker's threads on its device, each with a stream of its own. So a long function holds up only its own strand,
// and a slow disk only what is spilled, read or written.
class DeviceLanes {
 public:
  explicit DeviceLanes(Device& device);

  // Starts the lane's thread on first use.
  DeviceThread& compute(Lane lane);
  // Slabs, and copies for transfers.
  DeviceThread& memory() { return memory_.thread; }
  DeviceThread& spill() { return spill_.thread; }

 private:
  struct Another {
    explicit Another(const DeviceInfo& like) : device(open_device(like.kind, like.uuid)), thread(*device) {}

    std::unique_ptr<Device> device;
    DeviceThread thread;
  };

  const DeviceInfo& info_;
  Another memory_;
  Another spill_;
  DeviceThread first_;
  std::vector<std::unique_ptr<Another>> others_;
  std::array<DeviceThread*, max_lanes> compute_{};
};

}  // namespace shoal
