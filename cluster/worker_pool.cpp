#include "cluster/worker_pool.hpp"

#include "cluster/transports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

namespace shoal {
namespace {

using namespace std::chrono_literals;

// The command line of `shoal worker`.
std::vector<std::string> worker_arguments(const WorkerSlot& slot, const ClusterOptions& options,
                                          const std::string& address) {
  const auto limit = memory_limit(options, slot);
  std::vector<std::string> arguments{"worker",
                                     "--address=" + address,
                                     fmt::format("--parent={}", getpid()),
                                     fmt::format("--device={}", to_string(slot.device)),
                                     "--device-memory-limit=" + to_string(limit),
                                     options.protocol == Protocol::tcp ? "--protocol=tcp" : "--protocol=ucx"};
  if (!options.interface.empty()) arguments.push_back("--interface=" + options.interface);
  if (!options.ucx_net_devices.empty()) arguments.push_back("--ucx-net-devices=" + options.ucx_net_devices);
  if (options.host_memory_limit) arguments.push_back("--host-memory-limit=" + to_string(*options.host_memory_limit));
  if (!options.local_directory.empty()) arguments.push_back("--local-directory=" + options.local_directory.string());
  for (const auto& each : transport_switches) {
    if (const auto setting = options.*each.field)
      arguments.push_back(fmt::format("--{}-{}", *setting ? "enable" : "disable", each.flag));
  }
  return arguments;
}

}  // namespace

// A worker holds nothing that outlives it, so there is nothing to wait for: not a long kernel, nor a frozen process.
WorkerPool::~WorkerPool() {
  for (const auto& worker : workers_) worker.process.signal(SIGKILL);
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  for (const auto& worker : workers_) {
    if (worker.process.wait_until(deadline)) worker.process.reap();
  }
}

std::vector<int> WorkerPool::pids() const {
  std::vector<int> all(workers_.size());
  std::ranges::transform(workers_, all.begin(), [](const auto& worker) { return worker.process.pid(); });
  return all;
}

void WorkerPool::start(const std::vector<WorkerSlot>& slots, const ClusterOptions& options, const Contact& scheduler,
                       const std::stop_token& stop) {
  for (const auto& slot : slots) {
    auto arguments = worker_arguments(slot, options, scheduler.address);
    if (loads_named_libraries_) arguments.emplace_back("--load-named-libraries");
    workers_.push_back(spawn_reporting(
        {.arguments = std::move(arguments),
         .environment = {{"SHOAL_TOKEN", scheduler.token}, {"CUDA_VISIBLE_DEVICES", slot.visible_devices}}}));
  }
  const auto deadline = std::chrono::steady_clock::now() + 120s;
  for (const auto& worker : workers_) await_start(worker, "a worker", deadline, stop);
}

}  // namespace shoal
