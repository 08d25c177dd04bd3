#pragma once

#include "core/descriptor.hpp"
#include "device/device_thread.hpp"
#include "worker/actions.hpp"

#include <filesystem>
#include <map>

namespace shoal {

struct SpillSettings {
  std::int64_t host_limit_bytes = 0;
  std::filesystem::path directory{};  // by default the system's temporary one
};

// Holds the chunks that have left the device: in host memory up to a limit, and past it in one file. The file has no
// name, so it goes with the process however that ends.
class SpillStore {
 public:
  // Throws if a directory is given that cannot take the file.
  SpillStore(SpillSettings settings, DeviceThread& thread);

  // In jobs of that thread. They throw Errc::io.
  SpilledCopy put(Device& device, Bytes chunk);
  void load(Device& device, const SpilledCopy& copy, Bytes into);
  // The bytes stay while `owner` does.
  struct InHost {
    HostMemory owner;
    std::span<const std::byte> bytes;
  };
  InHost read(Device& device, const SpilledCopy& copy);

  // From any thread.
  std::int64_t host_bytes() const { return host_bytes_; }
  std::int64_t disk_bytes() const { return disk_bytes_; }

 private:
  struct Copy;

  void open_file();
  HostMemory reserve_host(Device& device, std::int64_t size_bytes);
  std::int64_t reserve_slot(std::int64_t size_bytes);
  void free_slot(std::int64_t offset, std::int64_t size_bytes);
  void write_at(std::int64_t offset, std::span<const std::byte> bytes) const;
  void read_at(std::int64_t offset, Bytes into) const;

  SpillSettings settings_;
  DeviceThread& thread_;
  Descriptor file_;
  std::int64_t file_end_ = 0;
  std::multimap<std::int64_t, std::int64_t> free_slots_;  // from a size to an offset; they are holes in the file
  std::atomic<std::int64_t> host_taken_bytes_ = 0;        // with what the device rounds up
  std::atomic<std::int64_t> host_bytes_ = 0;
  std::atomic<std::int64_t> disk_bytes_ = 0;
};

}  // namespace shoal
