#include "scheduler/setbacks.hpp"

#include <utility>

namespace shoal {
namespace {

constexpr int max_deaths_by_task = 3;
constexpr int max_workers_lost = 16;
constexpr int max_links_lost = 6;

// A worker's death breaks its links. In this time the scheduler hears of it too, and does not count on it again.
constexpr std::chrono::milliseconds first_pause{50};

}  // namespace

void Setbacks::set_at_work(WorkerId worker, bool runs_user_code) {
  runs_user_code ? void(in_user_code_[worker]) : void(in_user_code_.erase(worker));
}

void Setbacks::announced(WorkerId worker, const msg::Announce& announcement) {
  in_user_code_[worker] = announcement.starting ? std::optional(announcement) : std::nullopt;
}

void Setbacks::new_attempt() {
  in_user_code_.clear();
  link_lost_last_ = false;
}

// The first death could be any task's doing, so it counts against them all. Later ones count against the task that was
// announced.
std::optional<Error> Setbacks::worker_lost(WorkerId worker, const std::string& how) {
  if (std::exchange(link_lost_last_, false)) --links_lost_;
  pause = {};
  if (const auto found = in_user_code_.find(worker); found != in_user_code_.end()) {
    suspect = true;
    const auto& task = found->second;
    if (task && 1 + ++deaths_by_priority_[task->priority] >= max_deaths_by_task) {
      return make_error(Errc::task_failed, "the function {} has killed {} workers; the last time, {}", task->function,
                        max_deaths_by_task, how);
    }
  }
  if (++workers_lost_ < max_workers_lost) return {};
  return make_error(Errc::connection_lost, "gave up after losing {} workers; the last time, {}", workers_lost_, how);
}

std::optional<Error> Setbacks::run_failed(const msg::RunFailed& failure) {
  switch (failure.setback) {
    case msg::Setback::link:
      pause = first_pause * (1 << links_lost_);
      link_lost_last_ = true;
      if (++links_lost_ < max_links_lost) return {};
      return make_error(Errc::connection_lost, "gave up after {} attempts; the last time, {}", links_lost_,
                        failure.error.what());
    case msg::Setback::displaced:
      return {};
    case msg::Setback::scratch:
      if (failure.scratch_bytes <= std::exchange(scratch_bytes, failure.scratch_bytes)) break;
      return {};
    case msg::Setback::none:
      break;
  }
  return failure.error;
}

}  // namespace shoal
