#include "cluster/running_cluster.hpp"

#include "cluster/transports.hpp"
#include "cluster/worker_commands.hpp"
#include "core/base/fail.hpp"
#include "core/os/cgroup.hpp"
#include "core/os/process_limits.hpp"
#include "core/os/system.hpp"
#include "scheduler/scheduler.hpp"

#include <algorithm>
#include <cctype>
#include <csignal>
#include <utility>

namespace shoal::detail {

using namespace std::chrono_literals;

namespace {

// It goes into a link as it is.
std::string viewing_token() {
  const auto given = environment_variable("SHOAL_VIEWING_TOKEN").value_or("");
  if (!std::ranges::all_of(given, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; })) {
    fail(Errc::invalid_argument, "SHOAL_VIEWING_TOKEN may have only letters, digits, - and _");
  }
  return given.empty() ? new_token() : given;
}

}  // namespace

RunningCluster::RunningCluster(const ClusterOptions& options, const Hosting& hosting, const std::stop_token& stop)
    : contact_{.token = hosting.token.empty() ? new_token() : hosting.token, .transports = options} {
  check_consistent(options);
  const auto interface = find_interface(options.interface);
  const auto slots = hosting.slots ? *hosting.slots : choose_workers(options, this_machine(options.device));
  std::vector<std::string> plugins;
  for (const auto& path : options.plugins) {
    if (path.empty()) fail(Errc::invalid_argument, "a plugin needs the path of a library");
    plugins.push_back(std::filesystem::absolute(path));
  }
  const auto remember = [this](const msg::WorkerJoin& join) {
    std::erase_if(joined_, [](const Process& worker) { return worker.wait_for(0ms); });
    joined_.emplace_back(join.info.pid, join.birth);
    oom_kills_ = oom_kills();
  };
  // A frozen worker must not wake up and write to its peers' memory.
  const auto evict = [this](const msg::WorkerJoin& join) {
    Process(join.info.pid, join.birth).signal(SIGKILL);
    workers_->replace(join.info.pid, join.birth);
  };
  // A supervisor can restart only what has exited. The workers follow. A program with a LocalCluster goes on.
  const auto failed = [is_embedded = hosting.is_embedded](const Error&) {
    if (!is_embedded) std::_Exit(1);
  };
  workers_.emplace(hosting.workers_replaced);
  const SchedulerConfig config{.host = interface.host,
                               .port = hosting.port,
                               .token = contact_.token,
                               .shared_memory = options.protocol == Protocol::ucx,
                               .worker_timeout = options.worker_timeout,
                               .plugins = plugins,
                               .checkpoints = options.checkpoints,
                               .dashboard_address = options.dashboard_address,
                               .viewing_token = viewing_token(),
                               .worker_joined = remember,
                               .worker_evicted = evict,
                               .ending_of = std::bind_front(&RunningCluster::ending_of, this),
                               .shutdown_asked = hosting.shutdown_asked,
                               .failed = failed};
  starting_threads(0, [&] { scheduler_ = std::make_unique<Scheduler>(config); });
  contact_.address = scheduler_->address();
  dashboard_link_ = scheduler_->dashboard_link();
  starting_threads(0, [&] { workers_->start(worker_commands(slots, options, contact_, hosting.is_embedded), stop); });
}

RunningCluster::~RunningCluster() { close(); }

std::optional<std::string> RunningCluster::ending_of(const msg::WorkerJoin& worker) const {
  const auto status = status_of_failed(worker.info.pid, worker.birth);
  if (!status) return {};
  const bool for_memory = WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL && oom_kills() > oom_kills_;
  return describe_status(*status) +
         (for_memory ? " by the kernel's OOM killer; lower the workers' memory limits, or give them more memory" : "");
}

RunningCluster& RunningCluster::of(const LocalCluster& cluster) {
  if (!cluster.running_) fail(Errc::invalid_argument, "this LocalCluster is an empty handle");
  return *cluster.running_;
}

bool RunningCluster::closed() {
  const std::scoped_lock lock(mutex_);
  return !scheduler_;
}

void RunningCluster::close() {
  const std::scoped_lock lock(mutex_);
  scheduler_.reset();  // first, so that it does not report the workers' end as a loss
  workers_.reset();
  // Other workers end by themselves now, unless they are frozen.
  const auto deadline = std::chrono::steady_clock::now() + 3s;
  for (const auto& worker : std::exchange(joined_, {})) {
    if (!worker.wait_until(deadline)) worker.kill();
  }
}

}  // namespace shoal::detail
