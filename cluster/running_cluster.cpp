#include "cluster/running_cluster.hpp"

#include "cluster/transports.hpp"
#include "core/fail.hpp"
#include "scheduler/scheduler.hpp"

namespace shoal::detail {

RunningCluster::RunningCluster(const ClusterOptions& options, std::uint16_t port, const std::stop_token& stop)
    : contact_{.token = new_token(), .transports = options} {
  check_consistent(options);
  const auto interface = find_interface(options.interface);
  const auto slots = choose_workers(options, this_machine(options.device));
  scheduler_ = std::make_unique<Scheduler>(SchedulerConfig{.host = interface.host,
                                                           .port = port,
                                                           .token = contact_.token,
                                                           .ucx = choose_transports(options, interface, {}),
                                                           .worker_timeout = options.worker_timeout});
  contact_.address = scheduler_->address();
  workers_.emplace().start(slots, options, contact_, stop);
}

RunningCluster::~RunningCluster() = default;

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
  scheduler_.reset();
  workers_.reset();
}

}  // namespace shoal::detail
