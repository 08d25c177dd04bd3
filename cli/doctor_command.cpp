#include "cli/bench/measure.hpp"
#include "cli/cluster_flags.hpp"
#include "cli/commands.hpp"
#include "cluster/gpus.hpp"
#include "cluster/nvml.hpp"
#include "cluster/transports.hpp"
#include "core/fail.hpp"

#include <shoal/shoal.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace shoal::cli {
namespace {

using Advice = std::vector<std::string>;

void show(const char* label, const auto& values) {
  fmt::print("{:<18}{}\n", label, std::ranges::empty(values) ? "none" : fmt::to_string(fmt::join(values, ", ")));
}

// Prints what the machine has, and returns whether GPU workers can start.
bool survey(const ClusterOptions& options, Advice& advice) {
  const auto driver = ask_driver();
  std::set<std::string> transports;
  for (const auto& resource : ucx_resources()) transports.insert(resource.substr(0, resource.find('/')));
  std::vector<std::string> interfaces;
  for (const auto& each : live_interfaces()) interfaces.push_back(each.name + " " + each.host);
  const auto ports = Topology().live_ports();
  show("GPUs", driver.gpu_names);
  fmt::print("{:<18}{}\n{:<18}{}\n", "driver", driver.version.empty() ? "none" : driver.version, "UCX", ucx_version());
  show("transports", transports);
  show("interfaces", interfaces);
  show("InfiniBand ports", ports);

  const bool gpus = choose_workers({}, this_machine(DeviceKind::automatic))[0].device == DeviceKind::cuda;
  const auto advise = [&](bool applies, const std::string& text) {
    if (applies) advice.push_back(text);
  };
  advise(driver.gpu_names.empty(),
         fmt::format("No GPU was found, so workers run on CPUs. If there is one, install NVIDIA's driver, "
                     "580 or later; in a container, pass the GPU in.{}",
                     driver.problem.empty() ? "" : "\n  (" + driver.problem + ")"));
  advise(!gpus && !driver.gpu_names.empty(),
         "CUDA_VISIBLE_DEVICES hides every GPU. Unset it, or list the GPUs to use.");
  advise(gpus && std::stoi("0" + driver.version) < 580, "CUDA 13 needs driver 580 or later. Upgrade the driver.");
  advise(gpus && !transports.contains("cuda_ipc"),
         "UCX has no cuda_ipc, so chunks between GPUs go through the host. Use a UCX built with CUDA 13, and leave "
         "cuda_copy and cuda_ipc in UCX_TLS if you set it.");
  advise(gpus && (options.protocol == Protocol::tcp || !options.enable_nvlink.value_or(true)),
         "These options switch cuda_ipc off. Leave out --disable-nvlink and --protocol tcp.");
  advise(!gpus && options.protocol == Protocol::tcp, "--protocol tcp switches shared memory off. Leave it out.");
  advise(
      !transports.contains("posix") && !transports.contains("sysv"),
      "UCX has no shared memory, so messages go over TCP. Give /dev/shm room, and leave sm in UCX_TLS if you set it.");
  advise(!transports.contains("cma"),
         "UCX has no cma, so host chunks are copied twice. Allow ptrace between your own processes (kernel.yama."
         "ptrace_scope of 0 or 1; SYS_PTRACE in a container), and leave cma in UCX_TLS if you set it.");
  advise(!ports.empty() && std::ranges::none_of(transports, [](const auto& name) { return name.starts_with("rc_"); }),
         "InfiniBand ports are up, but UCX cannot use them. Install rdma-core, and raise `ulimit -l`.");
  return gpus;
}

// The time that it adds to a call when two workers swap a chunk of this size.
double swap_ms(const Client& client, std::int64_t size_bytes, int repeats) {
  const ComputeOptions by_rows{.placement = Placement::contiguous};
  const auto rows = client.persist(RandomState(1).uniform(0, 1, {2, size_bytes / 8}, {.chunks = {1, -1}}), by_rows);
  const auto swapped = flip(rows, 0);
  const auto median_ms = [&](const Array& array) {
    std::vector<double> times(repeats);
    std::ranges::generate(times, [&] { return time_ms([&] { (void)client.persist(array, by_rows); }); });
    return percentile(times, 0.5);
  };
  return std::max(median_ms(swapped) - median_ms(rows), 0.0);
}

// Returns the bandwidth in GB/s.
double measure_pair(const char* label, ClusterOptions options, DeviceKind device) {
  options.device = device;
  options.n_workers = 2;
  if (device == DeviceKind::cpu) options.enable_nvlink.reset();
  const auto cluster = LocalCluster::start(options);
  const auto client = Client::connect(cluster);
  const std::int64_t size_bytes = device == DeviceKind::cpu ? 32'000'000 : 256'000'000;
  const auto latency_us = swap_ms(client, 8, 200) * 1000;
  const auto bandwidth = 2e-6 * static_cast<double>(size_bytes) / swap_ms(client, size_bytes, 7);
  const auto workers = client.info().workers;
  const bool shared = device == DeviceKind::cuda && workers[0].gpu_uuid == workers[1].gpu_uuid;
  fmt::print("{:<18}latency {:.0f} us, bandwidth {:.1f} GB/s, with {}{}\n", label, latency_us, bandwidth,
             workers[0].ucx_config.at("TLS"), shared ? " (both workers on one GPU)" : "");
  return bandwidth;
}

void examine(const ClusterOptions& options) {
  Advice advice;
  const bool gpus = survey(options, advice);
  fmt::print("\nBetween two workers, to ask for a chunk and get it, both ways at once:\n");
  std::optional<Error> failure;
  try {
    measure_pair("host memory", options, DeviceKind::cpu);
    // No PCIe link of a GPU that CUDA 13 supports is this slow.
    if (gpus && measure_pair("device memory", options, DeviceKind::cuda) < 8 && advice.empty()) {
      advice.emplace_back(
          "Chunks between GPUs seem to go through the host. Check peer access with `nvidia-smi topo -p2p r`; "
          "in containers, share the host's IPC namespace.");
    }
  } catch (const Error& error) {
    failure = error;
  }
  if (!advice.empty() || !failure)
    fmt::print("\n{}\n", advice.empty() ? "No fast path is missing." : "What to change:");
  for (const auto& text : advice) fmt::print("- {}\n", text);
  if (failure) throw Error(*failure);
}

}  // namespace

void add_doctor(Command parent) {
  const auto options = std::make_shared<ClusterOptions>();
  const auto command =
      parent.subcommand("doctor", "Show this machine's GPUs and transports, measure them, and say what to change",
                        "  shoal doctor\n  shoal doctor --protocol tcp");
  add_transport_flags(command, *options);
  command.action([=] { examine(*options); });
}

}  // namespace shoal::cli
