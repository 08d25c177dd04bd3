// What members that come and go, and time, mean for the tasks.
#include "scheduler/futures/future_tasks.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace shoal {

using namespace tasks;

FutureTasks::FutureTasks(const Membership& members, Outbox& outbox, Invariants& invariants, TaskSettings settings,
                         bool checkpoints)
    : members_(members),
      outbox_(outbox),
      invariants_(invariants),
      settings_(std::move(settings)),
      graph_(dispatcher_, values_, batcher_, invariants_, settings_.lineage_bytes, checkpoints, settings_.task_failed) {
}

void FutureTasks::client_lost(ClientId client) {
  if (paces_.erase(client) == 0) return;
  graph_.release_all(client);
  graph_.settle();
}

void FutureTasks::worker_joined(WorkerId worker) {
  loads_[worker] = {worker};
  outbox_.to_worker(worker, encode(Assignments{.plugins = settings_.plugins}));
  if (members_.departures() > 0) graph_.copy_anchors();
}

void FutureTasks::worker_lost(WorkerId worker, const std::string& how, const CrashBlame& blame) {
  for (const auto attempt : dispatcher_.attempts_at(worker)) {
    const bool may_have_started = !dispatcher_.find(attempt)->unannounced;
    auto* task = dispatcher_.end(attempt);
    if (task == nullptr) continue;
    invariants_.note(task->subject(), "{}", how);
    if (may_have_started && !task->pinned() && task->runs_user_code()) ++task->deaths;
    if (task->kind().mode == Mode::run) {
      graph_.fail(*task, make_error(Errc::connection_lost, "{} did not finish: {}", task->name(), how));
    } else if (may_have_started && blame.gives_up_future(task->deaths)) {
      graph_.fail(*task, make_error(Errc::task_failed, "{} has killed {} workers, and is not run again; the last: {}",
                                    task->name(), task->deaths, how));
    } else {
      graph_.retry(*task);
    }
  }
  for (auto& load = loads_.at(worker); !load.stored.empty();) {
    auto& task = *load.stored.begin()->second;
    values_.remove_holder(task, load);
    if (task.holders.empty()) graph_.lose(task, how);
  }
  loads_.erase(worker);
  graph_.settle();
  graph_.copy_anchors();
}

void FutureTasks::lend(TaskId id, std::optional<WorkerId> holder, bool came_from_futures) {
  auto* task = graph_.find(id);
  if (task == nullptr || task->state != Task::State::waiting) return;
  task->depth = came_from_futures ? least_anchor_depth : 0;
  holder ? dispatcher_.assign_at_once(*task, *holder) : graph_.retry(*task);
}

void FutureTasks::cannot_lend(TaskId id, const Error& error) {
  if (auto* task = graph_.find(id); task != nullptr && task->state == Task::State::waiting) graph_.fail(*task, error);
}

void FutureTasks::tick(std::chrono::steady_clock::time_point now) {
  for (auto stranded = dispatcher_.dispatch(now); !stranded.empty(); stranded = dispatcher_.dispatch(now)) {
    for (auto* task : stranded) give_up(*task);
    graph_.settle();
  }
  for (const auto worker : members_.retiring()) values_.hand_over(loads_.at(worker));
  flush();
}

void FutureTasks::give_up(Task& task) {
  if (task.pinned()) return graph_.finish(task, Result::Status::skipped);
  const auto& names = task.kind().workers;
  const auto message = names.empty()
                           ? fmt::format("{} found no worker in {} ms", task.name(), settings_.worker_timeout.count())
                           : fmt::format("{} is restricted to {}, and no such worker takes tasks", task.name(),
                                         fmt::join(names, " or "));
  graph_.fail(task, {Errc::unavailable, message + members_.last_departure(names)});
}

bool FutureTasks::needs(WorkerId worker) const {
  const auto& leaver = loads_.at(worker);
  return leaver.attempts > 0 || (!leaver.stored.empty() && members_.any_stays());
}

bool FutureTasks::is_trying_suspects() const {
  return std::ranges::any_of(loads_,
                             [](const auto& entry) { return entry.second.suspect != 0 || entry.second.isolated; });
}

void FutureTasks::check_invariants() const {
  for (const auto& [id, load] : loads_) {
    invariants_.require(members_.workers().contains(id), {"worker", id}, "only a member has a load");
  }
  graph_.check_invariants();
  dispatcher_.check_invariants();
  values_.check(invariants_);
}

}  // namespace shoal
