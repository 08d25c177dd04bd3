#include "cli/cluster_flags.hpp"

#include "cluster/option_checks.hpp"
#include "cluster/transports.hpp"
#include "core/base/comma_list.hpp"
#include "core/base/fail.hpp"

namespace shoal::cli {

void add_transport_flags(Command command, ClusterOptions& options) {
  command.text("--interface", "NAME", "The network interface to listen on, such as eth0 or ib0",
               [&](const auto& name) { options.interface = name; });
  command.choice("--protocol", {"ucx", "tcp"}, "tcp sends everything over TCP, also within a machine (default: ucx)",
                 [&](const auto& name) { options.protocol = name == "tcp" ? Protocol::tcp : Protocol::ucx; });
  for (const auto& each : transport_switches) command.toggle(each.flag, each.what, options.*each.field);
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
               [&](const auto& size) { check_device_limit(options.device_memory_limit.emplace(size)); });
  command.text("--host-memory-limit", "SIZE", "For each worker, of spill before disk",
               [&](const auto& size) { options.host_memory_limit = MemoryLimit(size); });
  command.text("--local-directory", "PATH", "Where workers spill to disk (default: $TMPDIR, or /tmp)",
               [&](const auto& path) { options.local_directory = std::filesystem::absolute(path); });
  add_transport_flags(command, options);
}

void add_cluster_flags(Command command, ClusterOptions& options) {
  command.number("--workers", 1, 256, "Worker processes (default: one per GPU, or one per core up to 16)",
                 [&](auto count) { options.n_workers = static_cast<int>(count); });
  command.text("--gpus", "LIST", "Indexes or UUIDs, as in 0,2 (default: CUDA_VISIBLE_DEVICES)", [&](const auto& list) {
    for (const auto& entry : split_comma_list(list)) options.gpus.emplace_back(entry);
  });
  add_worker_flags(command, options);
}

void add_plugin_flag(Command command, ClusterOptions& options) {
  command.texts("--plugin", "PATH", "A library of functions for workers to load; give it once for each",
                [&](const auto& path) {
                  if (path.empty()) fail(Errc::invalid_argument, "it needs the path of a library");
                  options.plugins.push_back(std::filesystem::absolute(path));
                });
}

void add_scheduler_flags(Command command, ClusterOptions& options, std::uint16_t& port) {
  command.number("--port", 0, 65535, "The scheduler's (default: one that the system picks)",
                 [&](auto number) { port = static_cast<std::uint16_t>(number); });
  command.duration("--worker-timeout", "A worker that is silent for this long is lost (default: 30s)",
                   options.worker_timeout);
  command.choice("--checkpoints", {"on", "off"}, "Copy the state of long loops to other workers (default: on)",
                 [&](const auto& choice) { options.checkpoints = choice == "on"; });
  options.dashboard_address = ":0";
  command.text("--dashboard-address", "ADDRESS",
               ":PORT on loopback, HOST:PORT, or none (default: a free port on loopback)",
               [&](const auto& address) { options.dashboard_address = address == "none" ? "" : address; });
  add_plugin_flag(command, options);
}

void add_cluster_file_flag(Command command, std::filesystem::path& file) {
  command.text("--cluster-file", "PATH", "Default: $SHOAL_CLUSTER_FILE, or ~/.local/state/shoal/cluster.json",
               [&](const auto& path) { file = path; });
}

}  // namespace shoal::cli
