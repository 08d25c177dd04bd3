// What the messages of clients and workers mean for the tasks.
#include "comm/protocol/dispatch.hpp"
#include "core/os/log.hpp"
#include "scheduler/futures/future_tasks.hpp"

#include <algorithm>

namespace shoal {

using namespace tasks;

namespace {

// A transfer can fail before the scheduler learns that the holder has died, or because only that link is broken.
constexpr int misses_per_holder = 3;
constexpr int max_misses = 4 * misses_per_holder;

std::optional<TaskMessage> decode_or_warn(const msg::Tasks& message) try {
  return decode(message);
} catch (const Error& error) {
  logging::warning("{}", error.what());
  return {};
}

}  // namespace

void FutureTasks::from_client(ClientId client, const msg::Tasks& message) {
  if (auto decoded = decode_or_warn(message)) {
    dispatch<ClientToScheduler>(*decoded, [&](Orders& orders) { take_orders(client, std::move(orders)); });
  }
}

void FutureTasks::from_worker(WorkerId worker, const msg::Tasks& message) {
  if (auto decoded = decode_or_warn(message)) {
    dispatch<WorkerToScheduler>(*decoded,
                                [&](Reports& reports) { take_reports(loads_.at(worker), std::move(reports)); });
  }
}

void FutureTasks::take_orders(ClientId client, Orders orders) {
  auto& paces = paces_[client];
  const auto own = [&](TaskId id) { return client_of(id) == client; };
  const auto find = [&](TaskId id) { return own(id) ? graph_.find(id) : nullptr; };

  std::vector<std::shared_ptr<const SharedKind>> shared_kinds;
  for (auto& kind : orders.kinds) {
    auto& pace_ns = paces[kind.function.name];
    if (!pace_ns) pace_ns = std::make_shared<std::int64_t>(0);
    shared_kinds.push_back(std::make_shared<const SharedKind>(std::move(kind), pace_ns));
  }
  for (auto& order : orders.tasks) {
    const auto& shared = shared_kinds[order.kind];
    if (own(order.task)) graph_.add(client, shared, std::move(order));
  }
  // Even one that has finished meanwhile, since the client has already said that it is cancelled.
  for (const auto id : orders.cancels) {
    if (auto* task = find(id)) graph_.fail(*task, make_error(Errc::cancelled, "{} was cancelled", task->name()));
  }
  for (const auto id : orders.releases) {
    if (auto* task = find(id)) graph_.release(*task);
  }
  for (const auto& miss : orders.misses) {
    if (const auto* task = take_miss(miss)) graph_.tell_client(*task);
  }
  graph_.settle();
}

void FutureTasks::take_reports(WorkerLoad& worker, Reports reports) {
  for (const auto value : reports.arrivals) take_arrival(worker, value);
  for (const auto& miss : reports.misses) {
    if (auto* task = take_miss(miss); task != nullptr && task->heir == worker.id) task->heir.reset();
  }
  for (auto& report : reports.reports) take_report(worker, std::move(report));
  graph_.settle();
}

void FutureTasks::take_report(WorkerLoad& worker, Report report) {
  using Status = Report::Status;
  const auto* handed = dispatcher_.find(report.attempt);
  if (handed == nullptr || handed->worker != worker.id) return;
  const auto done = [](const Task* input) { return input->state == Task::State::done; };
  if (report.status == Status::announced && handed->task != nullptr &&
      std::ranges::all_of(handed->task->inputs, done)) {
    return dispatcher_.let_start(report.attempt);
  }
  auto* task = dispatcher_.end(report.attempt, report.status);
  if (task == nullptr) {
    if (report.stored_bytes) batcher_.to_worker(worker.id).frees.push_back(report.attempt);
    return;
  }
  invariants_.note(task->subject(), "attempt {} was reported with status {}", report.attempt,
                   static_cast<int>(report.status));
  if (report.status != Status::done && report.status != Status::failed) return graph_.retry(*task);

  auto& pace_ns = *task->shared->pace_ns;
  const auto duration_ns = std::clamp<std::int64_t>(report.duration_ns, 1, 1'000'000'000);
  pace_ns = pace_ns == 0 ? duration_ns : (7 * pace_ns + duration_ns) / 8;
  if (report.status == Status::failed) {
    if (report.code == Errc::task_failed && task->failures++ < task->kind().retries) return graph_.retry(*task);
    return graph_.fail(*task, Error(report.code, report.bytes));
  }
  if (report.stored_bytes) {
    values_.add(*task, {std::move(report.bytes), report.attempt, 0, *report.stored_bytes, report.belongs_on_device},
                worker);
  } else {
    task->value.bytes = std::move(report.bytes);
  }
  if (task->kind().mode == Mode::load) share_plugin(task->kind().function.library);
  graph_.finish(*task);
}

void FutureTasks::take_arrival(WorkerLoad& worker, AttemptId value) {
  if (auto* task = values_.find(value)) {
    values_.add_holder(*task, worker);
    return graph_.copied(*task);
  }
  const auto* upload = dispatcher_.find(value);
  if (upload == nullptr || upload->task == nullptr) return batcher_.to_worker(worker.id).frees.push_back(value);
  auto& task = *dispatcher_.end(value);
  values_.add(task, {task.value.bytes, value, 0, task.value.size_bytes}, worker);
  graph_.finish(task);
}

int FutureTasks::count_miss(Task& task) const {
  if (task.misses_since != members_.departures()) task.misses = 0;
  task.misses_since = members_.departures();
  return ++task.misses;
}

Task* FutureTasks::take_miss(const Miss& miss) {
  const auto* upload = dispatcher_.find(miss.value);
  if (upload != nullptr && upload->task != nullptr && upload->task->kind().mode == Mode::scatter) {
    const auto& worker = loads_.at(upload->worker);
    auto& task = *dispatcher_.end(miss.value);
    task.unreachable = worker.id;
    count_miss(task) < max_misses
        ? graph_.retry(task)
        : graph_.fail(task, make_error(Errc::connection_lost, "scattered data cannot be sent to {}",
                                       members_.name_of(worker.id)));
    return nullptr;
  }

  auto* task = values_.find(miss.value);
  if (task == nullptr || std::ranges::count(task->holders, miss.worker) == 0) return task;
  auto& holder = loads_.at(static_cast<WorkerId>(miss.worker));
  const auto misses = count_miss(*task);
  if (misses >= max_misses && task->holders.size() == 1) {
    graph_.fail(*task, make_error(Errc::data_lost, "the value of {} cannot be fetched from {}", task->name(),
                                  members_.name_of(holder.id)));
  } else if (misses % misses_per_holder == 0 && (task->holders.size() > 1 || task->has_recipe)) {
    values_.remove_holder(*task, holder);
    if (task->holders.empty()) graph_.lose(*task, members_.name_of(holder.id) + " cannot be reached");
  }
  return task->stored() ? task : nullptr;
}

void FutureTasks::share_plugin(const std::string& path) {
  if (std::ranges::count(settings_.plugins, path) > 0) return;
  settings_.plugins.push_back(path);
  for (const auto& [id, worker] : loads_) batcher_.to_worker(id).plugins.push_back(path);
}

}  // namespace shoal
