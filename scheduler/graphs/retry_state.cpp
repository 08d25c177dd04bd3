#include "scheduler/graphs/retry_state.hpp"

#include <utility>

namespace shoal {
namespace {

constexpr int max_links_lost = 6;

// A worker's death breaks its links. In this time the scheduler hears of it too, and does not count on it again.
constexpr std::chrono::milliseconds first_pause{50};
// The workers of a machine go one after another, and should cost few attempts.
constexpr std::chrono::milliseconds pause_per_loss{40};

}  // namespace

void RetryState::set_at_work(WorkerId worker, bool runs_user_code) {
  runs_user_code ? void(in_user_code_[worker]) : void(in_user_code_.erase(worker));
}

void RetryState::announced(WorkerId worker, const msg::Announce& announcement) {
  in_user_code_[worker] = announcement.starting ? std::optional(announcement) : std::nullopt;
}

void RetryState::new_attempt() {
  in_user_code_.clear();
  announces_ = suspect;
  lost_link_ = lost_worker_ = false;
}

std::vector<WorkerId> RetryState::workers_in_user_code() const {
  std::vector<WorkerId> workers;
  workers.reserve(in_user_code_.size());
  for (const auto& [worker, task] : in_user_code_) workers.push_back(worker);
  return workers;
}

// The first death could be any task's doing, so it counts against them all. Later ones count against the task that was
// announced.
std::optional<Error> RetryState::worker_lost(WorkerId worker, const std::string& how, const CrashBlame& blame) {
  if (std::exchange(lost_link_, false)) --links_lost_;
  std::string during;
  if (const auto found = in_user_code_.find(worker); found != in_user_code_.end()) {
    suspect = true;
    const auto& task = found->second;
    if (task) during = " during " + task->function;
    if (task && blame.blames_announced_function() && 1 + ++deaths_by_task_[task->task] >= CrashBlame::max_deaths) {
      return make_error(Errc::task_failed, "the function {} has killed {} workers; the last time, {}", task->function,
                        CrashBlame::max_deaths, how);
    }
  }
  if (std::exchange(lost_worker_, true)) return {};
  pause = pause_per_loss * (workers_lost_ + (suspect ? 1 : 0));
  if (++workers_lost_ < CrashBlame::max_workers_lost) return {};
  return make_error(Errc::connection_lost, "gave up after {} attempts that lost a worker; the last time{}, {}",
                    workers_lost_, during, how);
}

std::optional<Error> RetryState::run_failed(const msg::RunFailed& failure) {
  switch (failure.retry_reason) {
    case msg::RetryReason::link:
      pause = first_pause * (1 << links_lost_);
      lost_link_ = true;
      if (++links_lost_ < max_links_lost) return {};
      return make_error(Errc::connection_lost, "gave up after {} attempts; the last time, {}", links_lost_,
                        failure.error.what());
    case msg::RetryReason::displaced:
      pause = first_pause;
      return {};
    case msg::RetryReason::scratch:
      if (failure.scratch_bytes <= std::exchange(scratch_bytes, failure.scratch_bytes)) break;
      return {};
    case msg::RetryReason::none:
      break;
  }
  return failure.error;
}

}  // namespace shoal
