#pragma once

#include "cluster/worker_pool.hpp"

#include <shoal/local_cluster.hpp>

#include <mutex>

namespace shoal {

class Scheduler;

namespace detail {

// A scheduler on a thread of this process, and its worker processes.
class RunningCluster {
 public:
  // Returns when every worker has joined.
  RunningCluster(const ClusterOptions& options, std::uint16_t port, const std::stop_token& stop);
  ~RunningCluster();

  static RunningCluster& of(const LocalCluster& cluster);

  const Contact& contact() const { return contact_; }
  bool closed();
  void close();

 private:
  Contact contact_;
  std::mutex mutex_;
  std::optional<WorkerPool> workers_;
  std::unique_ptr<Scheduler> scheduler_;  // goes first, so that it does not report the workers' end as a loss
};

}  // namespace detail
}  // namespace shoal
