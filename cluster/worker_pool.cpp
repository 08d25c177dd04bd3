#include "cluster/worker_pool.hpp"

#include <fmt/format.h>

#include <csignal>

namespace shoal {
namespace {

using namespace std::chrono_literals;

constexpr double default_memory_fraction = 0.8;

// The command line of `shoal worker`.
std::vector<std::string> worker_arguments(const WorkerSlot& slot, const ClusterOptions& options,
                                          const std::string& address) {
  const auto limit = options.device_memory_limit.value_or(default_memory_fraction / slot.sharing);
  std::vector<std::string> arguments{"worker",
                                     "--address=" + address,
                                     fmt::format("--parent={}", getpid()),
                                     fmt::format("--device={}", to_string(slot.device)),
                                     "--device-memory-limit=" + to_string(limit),
                                     options.protocol == Protocol::tcp ? "--protocol=tcp" : "--protocol=ucx"};
  if (!options.interface.empty()) arguments.push_back("--interface=" + options.interface);
  if (!options.ucx_net_devices.empty()) arguments.push_back("--ucx-net-devices=" + options.ucx_net_devices);
  for (const auto& [name, setting] :
       {std::pair("tcp-over-ucx", options.enable_tcp_over_ucx), std::pair("infiniband", options.enable_infiniband),
        std::pair("nvlink", options.enable_nvlink), std::pair("rdmacm", options.enable_rdmacm)}) {
    if (setting) arguments.push_back(fmt::format("--{}-{}", *setting ? "enable" : "disable", name));
  }
  return arguments;
}

}  // namespace

// A worker holds nothing that outlives it, so there is nothing to wait for: not a long kernel, nor a frozen process.
WorkerPool::~WorkerPool() {
  for (const auto& worker : workers_) worker.process.signal(SIGKILL);
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  for (const auto& worker : workers_) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (worker.process.wait_for(std::max(left, 0ms))) worker.process.reap();
  }
}

void WorkerPool::start(const std::vector<WorkerSlot>& slots, const ClusterOptions& options, const Contact& scheduler,
                       const std::stop_token& stop) {
  for (const auto& slot : slots) {
    workers_.push_back(spawn_reporting(
        {.arguments = worker_arguments(slot, options, scheduler.address),
         .environment = {{"SHOAL_TOKEN", scheduler.token}, {"CUDA_VISIBLE_DEVICES", slot.visible_devices}}}));
  }
  const auto deadline = std::chrono::steady_clock::now() + 120s;
  for (const auto& worker : workers_) await_start(worker, "a worker", deadline, stop);
}

}  // namespace shoal
