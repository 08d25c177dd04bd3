#include "cli/cluster_flags.hpp"

#include <sstream>

namespace shoal::cli {

void add_transport_flags(Command command, ClusterOptions& options) {
  command.text("--interface", "NAME", "The network interface to listen on, such as eth0 or ib0",
               [&](const auto& name) { options.interface = name; });
  command.choice("--protocol", {"ucx", "tcp"}, "tcp holds UCX to its TCP transport (default: ucx)",
                 [&](const auto& name) { options.protocol = name == "tcp" ? Protocol::tcp : Protocol::ucx; });
  command.toggle("tcp-over-ucx", "TCP", options.enable_tcp_over_ucx);
  command.toggle("infiniband", "InfiniBand", options.enable_infiniband);
  command.toggle("nvlink", "cuda_ipc, which carries NVLink", options.enable_nvlink);
  command.toggle("rdmacm", "RDMA's connection manager", options.enable_rdmacm);
  command.text("--ucx-net-devices", "LIST", "InfiniBand ports such as mlx5_0:1, or auto for the closest to each GPU",
               [&](const auto& devices) { options.ucx_net_devices = devices; });
}

void add_worker_flags(Command command, ClusterOptions& options) {
  command.choice("--device", {"automatic", "cuda", "cpu"}, "What workers compute on (default: GPUs if there are any)",
                 [&](const auto& name) {
                   for (const auto kind : {DeviceKind::automatic, DeviceKind::cuda, DeviceKind::cpu}) {
                     if (to_string(kind) == name) options.device = kind;
                   }
                 });
  command.text("--device-memory-limit", "SIZE", "For each worker: 8GB, 512MiB, or a fraction such as 0.8",
               [&](const auto& size) { options.device_memory_limit = MemoryLimit(size); });
  add_transport_flags(command, options);
}

void add_cluster_flags(Command command, ClusterOptions& options) {
  command.number("--workers", 1, 256, "Worker processes (default: one per GPU, or one per core up to 16)",
                 [&](auto count) { options.n_workers = static_cast<int>(count); });
  command.text("--gpus", "LIST", "Indexes or UUIDs, as in 0,2 (default: CUDA_VISIBLE_DEVICES)", [&](const auto& list) {
    std::istringstream entries(list);
    for (std::string entry; std::getline(entries, entry, ',');) options.gpus.emplace_back(entry);
  });
  add_worker_flags(command, options);
}

}  // namespace shoal::cli
