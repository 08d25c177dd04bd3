#include "worker/futures/future_worker_state.hpp"

#include <algorithm>
#include <utility>

namespace shoal::tasks {

using Status = Report::Status;

void FutureWorkerState::take(Assignments assignments) {
  for (const auto value : assignments.frees) {
    if (const auto freed = values_.extract(value)) value_bytes_ -= freed.mapped()->size_bytes;
  }
  // The scheduler has been told of one that is here already.
  for (const auto& copy : assignments.copies) {
    if (!values_.contains(copy.stored_as))
      fetch({copy.stored_as, copy.size_bytes, copy.holder, copy.belongs_on_device});
  }
  std::vector<std::shared_ptr<const Kind>> kinds;
  kinds.reserve(assignments.kinds.size());
  for (auto& kind : assignments.kinds) kinds.push_back(std::make_shared<const Kind>(std::move(kind)));
  for (auto& task : assignments.tasks) {
    const auto& kind = kinds[task.kind];
    accept(std::move(task), kind);
  }
  if (!assignments.recalls.empty()) recall(std::move(assignments.recalls));
  check_invariants();
}

void FutureWorkerState::accept(Assignment assignment, std::shared_ptr<const Kind> kind) {
  ReadyTask task{assignment.attempt, assignment.queue, std::move(kind), assignment.announce,
                 std::move(assignment.arguments)};
  std::size_t missing = 0;
  for (auto& input : assignment.inputs) {
    auto body = input.stored_as == 0 ? nullptr : find(input.stored_as);
    if (input.stored_as != 0 && !body) {
      fetch({input.stored_as, input.size_bytes, input.holder, input.belongs_on_device})
          .push_back({task.attempt, task.inputs.size()});
      ++missing;
    }
    task.inputs.push_back({std::move(input.bytes), std::move(body)});
  }
  invariants_.note({"attempt", task.attempt}, "it comes for queue {}, and lacks {} inputs", task.queue, missing);
  if (missing == 0) return enqueue(std::move(task));
  blocked_.emplace(assignment.attempt, Blocked{std::move(task), missing});
}

void FutureWorkerState::offered(LinkId client, const Offer& offer) {
  if (!values_.contains(offer.value)) fetch({offer.value, offer.size_bytes, client});
}

std::vector<FutureWorkerState::Reader>& FutureWorkerState::fetch(const Fetch& fetch) {
  const auto [entry, is_new] = fetching_.try_emplace(fetch.value);
  if (is_new) fetches_.push_back(fetch);
  return entry->second;
}

void FutureWorkerState::fetched(const Fetch& fetch, const SharedBody& body) {
  if (body) {
    keep(fetch.value, body);
    outbox().arrivals.push_back(fetch.value);
  } else {
    const auto* holder = std::get_if<WorkerId>(&fetch.holder);
    outbox().misses.push_back({fetch.value, holder != nullptr ? *holder : UINT64_MAX});
  }
  const auto readers = fetching_.extract(fetch.value);
  for (const auto [attempt, input] : readers.mapped()) {
    const auto found = blocked_.find(attempt);
    if (found == blocked_.end()) continue;
    auto& [task, missing] = found->second;
    task.inputs[input].body = body;
    invariants_.note({"attempt", attempt}, "input {} {}", input, body ? "arrives" : "cannot be fetched");
    if (body && --missing > 0) continue;
    body ? enqueue(std::move(task)) : report(attempt, Status::returned);
    blocked_.erase(found);
  }
  check_invariants();
}

void FutureWorkerState::cannot_fetch(const Fetch& fetch, const Error& cause) {
  // The scheduler waits to hear of an upload or a copy, which no task reads.
  if (fetching_.at(fetch.value).empty()) return fetched(fetch, nullptr);
  const auto readers = fetching_.extract(fetch.value);
  for (const auto [attempt, input] : readers.mapped()) {
    if (blocked_.erase(attempt) > 0) outbox().reports.push_back({attempt, Status::failed, cause.code(), cause.what()});
  }
  check_invariants();
}

void FutureWorkerState::keep(AttemptId value, SharedBody body) {
  const auto size_bytes = body->size_bytes;
  if (values_.emplace(value, std::move(body)).second) value_bytes_ += size_bytes;
}

void FutureWorkerState::enqueue(ReadyTask task) {
  const auto [queue, is_new] = queues_.try_emplace(task.queue);
  if (is_new) startable_.push_back(task.queue);
  auto& tasks = queue->second.tasks;
  auto place = tasks.end();
  while (place != tasks.begin() && std::prev(place)->kind->priority < task.kind->priority) --place;
  task.queued_in = period_;
  tasks.insert(place, std::move(task));
}

void FutureWorkerState::recall(std::vector<AttemptId> attempts) {
  std::ranges::sort(attempts);
  for (const auto attempt : attempts) {
    if (blocked_.erase(attempt) > 0) report(attempt, Status::returned);
  }
  for (auto next = queues_.begin(); next != queues_.end();) {
    const auto queue = next++;
    std::erase_if(queue->second.tasks, [&](const ReadyTask& task) {
      const bool recalled = std::ranges::binary_search(attempts, task.attempt);
      if (recalled) report(task.attempt, Status::returned);
      return recalled;
    });
    if (std::ranges::binary_search(attempts, queue->second.running)) queue->second.stop_requested = true;
    if (queue->second.running != 0 || !queue->second.tasks.empty()) continue;
    std::erase(startable_, queue->first);
    queues_.erase(queue);
  }
}

void FutureWorkerState::end_period() {
  for (auto& [id, queue] : queues_) {
    if (queue.running == 0) continue;
    std::erase_if(queue.tasks, [&](const ReadyTask& task) {
      const bool overdue = task.queued_in < period_ && task.kind->mode == Mode::call;
      if (overdue) report(task.attempt, Status::overdue);
      return overdue;
    });
  }
  ++period_;
  check_invariants();
}

std::optional<FutureWorkerState::ReadyTask> FutureWorkerState::start() {
  if (startable_.empty()) return {};
  auto& queue = queues_.at(startable_.front());
  startable_.pop_front();
  auto task = std::move(queue.tasks.front());
  queue.tasks.pop_front();
  queue.running = task.attempt;
  queue.stop_requested = false;
  task.stop_requested = &queue.stop_requested;
  invariants_.note({"attempt", task.attempt}, "it starts");
  check_invariants();
  return task;
}

void FutureWorkerState::finished(const ReadyTask& task, Outcome outcome, std::int64_t duration_ns) {
  const auto queue = queues_.find(task.queue);
  queue->second.running = 0;
  queue->second.tasks.empty() ? void(queues_.erase(queue)) : startable_.push_back(task.queue);
  check_invariants();
  if (task.announce) return report(task.attempt, Status::announced);

  if (task.kind->mode == Mode::call || task.kind->mode == Mode::run) ++tasks_run_;
  Report ended{task.attempt, outcome.status,           outcome.code, std::move(outcome.bytes), {},
               duration_ns,  outcome.belongs_on_device};
  if (outcome.body) {
    ended.stored_bytes = outcome.body->size_bytes;
    keep(task.attempt, std::move(outcome.body));
  }
  outbox(ended.bytes.size()).reports.push_back(std::move(ended));
}

void FutureWorkerState::report(AttemptId attempt, Status status) {
  invariants_.note({"attempt", attempt}, "it goes back to the scheduler");
  outbox().reports.push_back({attempt, status});
}

Reports& FutureWorkerState::outbox(std::size_t size_bytes) {
  if (reports_.empty() || reports_.back().reports.size() >= batch_rows || last_reports_bytes_ >= batch_bytes) {
    reports_.emplace_back();
    last_reports_bytes_ = 0;
  }
  last_reports_bytes_ += size_bytes;
  return reports_.back();
}

std::vector<FutureWorkerState::Fetch> FutureWorkerState::take_fetches() { return std::exchange(fetches_, {}); }
std::vector<Reports> FutureWorkerState::take_reports() { return std::exchange(reports_, {}); }

SharedBody FutureWorkerState::find(AttemptId value) const {
  const auto found = values_.find(value);
  return found != values_.end() ? found->second : nullptr;
}

bool FutureWorkerState::has_queued(std::uint64_t queue) const {
  return queues_.contains(queue) && !queues_.at(queue).tasks.empty();
}

bool FutureWorkerState::any_behind_another() const {
  return std::ranges::any_of(queues_, [](const auto& entry) {
    const auto& queue = entry.second;
    return queue.tasks.size() > (queue.running != 0 ? 0 : 1) && queue.tasks.back().kind->mode == Mode::call;
  });
}

}  // namespace shoal::tasks
