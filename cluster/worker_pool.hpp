#pragma once

#include "cluster/contact.hpp"
#include "cluster/gpus.hpp"
#include "cluster/start_report.hpp"

namespace shoal {

// Worker processes that end with this object, or with this process.
class WorkerPool {
 public:
  explicit WorkerPool(bool loads_named_libraries) : loads_named_libraries_(loads_named_libraries) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Returns when all have joined the scheduler.
  void start(const std::vector<WorkerSlot>& slots, const ClusterOptions& options, const Contact& scheduler,
             const std::stop_token& stop);

  std::vector<int> pids() const;

 private:
  bool loads_named_libraries_;
  std::vector<StartingProcess> workers_;
};

}  // namespace shoal
