#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shoal {

/// What workers compute on. `automatic` asks for GPUs if there are any, and else for CPUs.
enum class DeviceKind { automatic, cuda, cpu };

/// The enumerator's own name.
std::string_view to_string(DeviceKind kind);

/// A worker's memory for chunks: device memory on a GPU, RAM on a CPU.
struct MemoryStats {
  std::int64_t used_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t spilled_host_bytes = 0;
  std::int64_t spilled_disk_bytes = 0;
  std::int64_t value_bytes = 0;                      ///< The values of futures, which the figures above include.
  std::optional<std::int64_t> limit_bytes{};         ///< Empty when unknown.
  std::optional<std::int64_t> device_total_bytes{};  ///< Empty when unknown.
};

struct WorkerInfo {
  std::string name{};
  std::string address{};
  std::string host{};
  int pid = 0;
  DeviceKind device = DeviceKind::cpu;
  std::string device_name{};
  std::string gpu_uuid{};  ///< Empty on a CPU worker.
  MemoryStats memory{};
  std::map<std::string, std::string> ucx_config{};  ///< The settings in force: "TLS", "NET_DEVICES" and others.
  std::int64_t tasks_run = 0;
  std::int64_t bytes_sent_to_workers = 0;
  std::int64_t bytes_received_from_workers = 0;
};

struct ClusterInfo {
  std::vector<WorkerInfo> workers{};  ///< In the order in which they joined.
};

}  // namespace shoal
