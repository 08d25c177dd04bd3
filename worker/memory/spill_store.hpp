#pragma once

#include "device/device_thread.hpp"
#include "worker/memory/memory_actions.hpp"
#include "worker/memory/spill_file.hpp"

namespace shoal {

struct SpillSettings {
  std::int64_t host_limit_bytes = 0;
  std::filesystem::path directory{};                   // by default the system's temporary one
  std::optional<std::int64_t> file_ram_limit_bytes{};  // see SpillFile
};

// Holds the chunks that have left the device: in host memory up to a limit, and past it in one file.
class SpillStore {
 public:
  // Throws if a directory is given that cannot take the file.
  SpillStore(SpillSettings settings, DeviceThread& thread);

  // The bytes stay while `owner` does.
  struct InHost {
    HostMemory owner;
    std::span<const std::byte> bytes;
  };

  // In jobs of that thread. They throw Errc::io.
  SpilledCopy put(Device& device, Bytes chunk);
  // To the disk, from host memory.
  SpilledCopy write(Bytes bytes);
  InHost read(Device& device, const SpilledCopy& copy);

  // From any thread.
  void load(Device& device, const SpilledCopy& copy, Bytes into) const;
  // Makes a copy of the memory itself. Null if the limit has no room.
  SpilledCopy adopt(const HostMemory& memory, std::int64_t size_bytes);
  static std::optional<InHost> find_in_host(const SpilledCopy& copy);
  std::int64_t host_bytes() const { return host_bytes_; }
  std::int64_t disk_bytes() const { return disk_bytes_; }

 private:
  struct Copy;

  // Null if the limit has no room, and then `allocate` is not called.
  HostMemory reserve_host(std::int64_t taken_bytes, const std::function<HostMemory()>& allocate);

  SpillSettings settings_;
  DeviceThread& thread_;
  SpillFile file_;
  std::atomic<std::int64_t> host_taken_bytes_ = 0;  // with what the device rounds up
  std::atomic<std::int64_t> host_bytes_ = 0;
  std::atomic<std::int64_t> disk_bytes_ = 0;
};

}  // namespace shoal
