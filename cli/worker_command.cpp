#include "cli/cluster_flags.hpp"
#include "cli/commands.hpp"
#include "cluster/gpus.hpp"
#include "cluster/start_report.hpp"
#include "cluster/transports.hpp"
#include "core/system.hpp"
#include "worker/worker.hpp"

#include <cstdlib>

namespace shoal::cli {
namespace {

struct WorkerArguments {
  ClusterOptions options;
  std::string address;
  std::optional<int> parent;  // a LocalCluster's process, which waits for a report
};

[[noreturn]] void work(const WorkerArguments& arguments, const std::function<void()>& joined) {
  const auto& options = arguments.options;
  check_consistent(options);
  const auto interface =
      options.interface.empty() ? interface_towards(arguments.address) : find_interface(options.interface);
  const auto kind = options.device != DeviceKind::automatic
                        ? options.device
                        : choose_workers(options, this_machine(options.device))[0].device;
  // UCX looks for the GPU's context when it starts.
  const auto device = open_device(kind);
  const auto& info = device->info();
  const auto gpu = kind == DeviceKind::cuda ? std::optional(info.pci_id) : std::nullopt;
  if (gpu) pin_to(Topology().nearby_cpus(*gpu));

  const auto limit =
      options.device_memory_limit.value_or(0.8).bytes(info.total_bytes.value_or(physical_memory_bytes()));
  Worker worker(*device, {.scheduler_address = arguments.address,
                          .token = environment_variable("SHOAL_TOKEN").value_or(""),
                          .host = interface.host,
                          .ucx = choose_transports(options, interface, gpu),
                          .memory_limit_bytes = limit});
  check_present(options, kind, worker.network().resources());
  worker.run(joined);
  // Unwinding would wait for kernels whose results nobody wants.
  std::_Exit(0);
}

void run_worker(const WorkerArguments& arguments) {
  if (!arguments.parent) work(arguments, [] {});
  exit_with(*arguments.parent);
  Descriptor status(status_descriptor);
  try {
    work(arguments, [&] { report_start(std::move(status), {}); });
  } catch (const std::exception&) {
    if (!status) throw;
    report_start(std::move(status), current_error(Errc::unavailable));
    std::_Exit(1);
  }
}

}  // namespace

void add_worker(Command parent) {
  const auto arguments = std::make_shared<WorkerArguments>();
  const auto command = parent.subcommand("worker", "Run one worker, on the first visible GPU");
  command.text("--address", "ADDRESS", "The scheduler's; its token goes in SHOAL_TOKEN",
               [=](const auto& address) { arguments->address = address; });
  command.number("--parent", 1, INT32_MAX, "", [=](auto pid) { arguments->parent = static_cast<int>(pid); });
  add_worker_flags(command, arguments->options);
  command.action([=] { run_worker(*arguments); });
}

}  // namespace shoal::cli
