#pragma once

#include <shoal/cluster_info.hpp>
#include <shoal/named_only.hpp>
#include <shoal/shape.hpp>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace shoal {

enum class Protocol {
  ucx,  ///< Every transport that is present and not switched off.
  tcp,  ///< Only TCP, also within a machine.
};

/// A GPU as CUDA_VISIBLE_DEVICES would name it: by index, UUID or MIG id.
class Gpu {
 public:
  Gpu(int index);
  Gpu(const char* id) : Gpu(std::string(id)) {}
  Gpu(const std::string& id);

  const std::string& id() const noexcept { return id_; }

 private:
  std::string id_;
};

/// A number of bytes, or a fraction of a device's memory. The constructors throw for anything else.
class MemoryLimit {
 public:
  template <std::integral T>
  MemoryLimit(T bytes) : bytes_(positive(Integer(bytes).value())) {}
  /// In (0, 1].
  MemoryLimit(double fraction);
  /// "8GB", "512 MiB", or a fraction such as "0.8".
  MemoryLimit(const char* size) : MemoryLimit(std::string(size)) {}
  MemoryLimit(const std::string& size);

  /// The limit on a device with this much memory.
  std::int64_t bytes(std::int64_t total_bytes) const noexcept;
  /// Text that the constructor reads back.
  friend std::string to_string(const MemoryLimit& limit);

 private:
  static std::int64_t positive(std::int64_t bytes);

  std::int64_t bytes_ = 0;
  double fraction_ = 0;
};

struct ClusterOptions {
  SHOAL_NAMED_ONLY;
  DeviceKind device = DeviceKind::automatic;
  /// By default one per GPU, or one per core up to 16 within a container's limits. More workers than GPUs share them.
  std::optional<int> n_workers{};
  /// By default those in CUDA_VISIBLE_DEVICES, or all. An index that the variable does not list is a position in it.
  std::vector<Gpu> gpus{};
  /// The network interface to listen on, such as "eth0" or "ib0". By default, loopback only.
  std::string interface{};
  Protocol protocol = Protocol::ucx;
  /// Each switch: unset uses the transport if it is present, and true fails at start if it is absent.
  std::optional<bool> enable_tcp_over_ucx{};
  std::optional<bool> enable_infiniband{};
  std::optional<bool> enable_nvlink{};
  /// Unlike the others, off unless it is true.
  std::optional<bool> enable_rdmacm{};
  /// InfiniBand ports such as "mlx5_0:1", or "auto" for the live one closest to each GPU.
  std::string ucx_net_devices{};
  /// For each worker; RAM on a CPU worker. By default 80% of the device, divided among the workers that share it.
  std::optional<MemoryLimit> device_memory_limit{};
  /// For each worker, of spill before disk. By default half of the machine's memory divided among its GPU workers, and
  /// none for CPU workers.
  std::optional<MemoryLimit> host_memory_limit{};
  /// Where workers spill to disk. By default $TMPDIR, or /tmp.
  std::filesystem::path local_directory{};
  /// A worker that is silent for this long is lost. A call waits as long for a cluster without workers to get one.
  std::chrono::milliseconds worker_timeout{30'000};
  /// Libraries of functions that every worker loads, also one that joins later.
  std::vector<std::filesystem::path> plugins{};
  /// Where to serve the dashboard: ":8787" for loopback, ":0" for any free port there, or "HOST:PORT". By default
  /// nowhere.
  std::string dashboard_address{};
  /// Whether the state of a long loop is copied to other workers now and then, so that it survives a lost worker.
  bool checkpoints = true;
};

}  // namespace shoal
