#pragma once

#include "comm/protocol/messages.hpp"
#include "scheduler/membership/crash_blame.hpp"

#include <chrono>
#include <map>

namespace shoal {

// What has gone wrong with a job's attempts, and so how it is tried next. Each event returns an error if it is not to
// be tried again.
class RetryState {
 public:
  // A worker has begun an attempt, or has finished its part.
  void set_at_work(WorkerId worker, bool runs_user_code);
  void announced(WorkerId worker, const msg::Announce& announcement);
  void new_attempt();

  std::vector<WorkerId> workers_in_user_code() const;
  bool has_user_code_on(WorkerId worker) const { return in_user_code_.contains(worker); }
  // Whether a function of its may be running there without the scheduler's knowing which.
  bool is_unannounced_on(WorkerId worker) const { return !announces_ && in_user_code_.contains(worker); }

  // The worker took part in the latest attempt.
  std::optional<Error> worker_lost(WorkerId worker, const std::string& how, const CrashBlame& blame);
  std::optional<Error> run_failed(const msg::RunFailed& failure);

  // How long to wait before the next attempt.
  std::chrono::milliseconds pause{0};
  bool suspect = false;
  std::int64_t scratch_bytes = 0;

 private:
  int workers_lost_ = 0;
  int links_lost_ = 0;
  // Of the latest attempt.
  bool announces_ = false;
  bool lost_link_ = false;
  bool lost_worker_ = false;
  std::map<WorkerId, std::optional<msg::Announce>> in_user_code_;  // with the task, if it is known
  std::map<std::uint32_t, int> deaths_by_task_;
};

}  // namespace shoal
