// Choosing which task goes where.
#include "scheduler/futures/task_dispatcher.hpp"

#include <algorithm>

namespace shoal::tasks {
namespace {

// Long enough to hide a round trip, and short enough that no worker is left idle for long beside another's queue.
constexpr std::int64_t window_ns = 4'000'000;
constexpr std::int64_t least_cost_ns = 1000;
// How far a worker looks along a queue for a task whose inputs it has.
constexpr int lookahead = 16;

// At a nanosecond a byte.
std::int64_t transfer_ns(const Task& task, const WorkerLoad& worker) {
  std::uint64_t bytes = 0;
  for (const auto* input : task.inputs) {
    if (input->stored() && !worker.stored.contains(input->value.stored_as)) bytes += input->value.size_bytes;
  }
  return static_cast<std::int64_t>(bytes);
}

// The worker with the lowest gets the task.
std::int64_t reluctance(const Task& task, const WorkerLoad& worker) {
  // A value is kept where it is, and a small one by the worker with the fewest tasks.
  if (task.kind().mode == Mode::keep)
    return (transfer_ns(task, worker) > 0 ? INT32_MAX : 0) + std::ssize(worker.stored) +
           static_cast<std::int64_t>(worker.attempts);
  if (task.kind().mode != Mode::scatter) return worker.load_ns + transfer_ns(task, worker);
  return task.unreachable == worker.id ? INT64_MAX : worker.load_ns + static_cast<std::int64_t>(worker.stored_bytes);
}

bool may_run(const Task& task, const Membership::Worker& worker) {
  const auto& names = task.kind().workers;
  return (!worker.retiring || task.pinned()) && (names.empty() || std::ranges::count(names, worker.info.name) > 0);
}

}  // namespace

bool Dispatcher::Before::operator()(const Task* a, const Task* b) const {
  return std::tie(b->kind().priority, a->turn, b->depth, a->id) <
         std::tie(a->kind().priority, b->turn, a->depth, b->id);
}

Dispatcher::QueueKey Dispatcher::key_of(const Task& task) {
  auto sort = task.kind().mode == Mode::call ? Sort::ordinary : Sort::immediate;
  if (task.deaths > 0) sort = task.deaths == 1 ? Sort::suspect : Sort::isolated;
  // A pinned task may go to a retiring worker, so it shares no queue with one that may not.
  return {sort, task.pinned() ? 0 : task.client, task.kind().workers};
}

void Dispatcher::add(Task& task) {
  invariants_.note(task.subject(), "it is ready");
  task.state = Task::State::ready;
  auto& tasks = queues_[key_of(task)].tasks;
  tasks.insert(tasks.end(), &task);
}

void Dispatcher::withdraw(Task& task) {
  if (task.state == Task::State::ready) {
    const auto queue = queues_.find(key_of(task));
    queue->second.tasks.erase(&task);
    if (queue->second.tasks.empty()) queues_.erase(queue);
  } else if (task.kind().mode == Mode::scatter) {
    end(task.attempt);  // the worker may never hear of it
  } else {
    auto& handed = handed_.at(task.attempt);
    handed.task = nullptr;
    batcher_.to_worker(handed.worker).recalls.push_back(task.attempt);
  }
  task.state = Task::State::waiting;
}

std::vector<Task*> Dispatcher::dispatch(Time now) {
  std::vector<Task*> stranded;
  std::vector<Serving> open;
  for (auto& [key, queue] : queues_) {
    Serving serving{std::get<Sort>(key), &queue};
    const auto& first = **queue.tasks.begin();
    for (auto& [id, worker] : loads_) {
      if (may_run(first, members_.workers().at(id))) serving.workers.push_back(&worker);
    }
    if (!serving.workers.empty()) {
      queue.unserved_since.reset();
      open.push_back(std::move(serving));
      continue;
    }
    if (!queue.unserved_since) queue.unserved_since = now;
    // No worker that joins will have a name that is known now.
    const auto waited = std::chrono::duration_cast<std::chrono::milliseconds>(now - *queue.unserved_since);
    if (!first.kind().workers.empty() || waited >= patience_) {
      stranded.insert(stranded.end(), queue.tasks.begin(), queue.tasks.end());
    }
  }

  while (!open.empty()) {
    const auto next = std::ranges::min_element(open, [](const Serving& a, const Serving& b) {
      return a.sort != b.sort ? a.sort < b.sort : Before()(*a.queue->tasks.begin(), *b.queue->tasks.begin());
    });
    if (!serve_one(*next) || next->queue->tasks.empty()) open.erase(next);
  }
  draining_.clear();
  std::erase_if(queues_, [](const auto& entry) { return entry.second.tasks.empty(); });
  return stranded;
}

bool Dispatcher::serve_one(const Serving& serving) {
  auto& tasks = serving.queue->tasks;
  auto chosen = tasks.begin();
  const auto& first = **chosen;
  WorkerLoad* best = nullptr;
  std::int64_t least = 0;
  for (auto* worker : serving.workers) {
    if (!has_room(*worker, serving.sort, first.client)) continue;
    if (const auto score = reluctance(first, *worker); best == nullptr || score < least) {
      best = worker;
      least = score;
    }
  }
  if (best == nullptr) {
    if (serving.sort == Sort::ordinary || serving.workers.empty()) return false;
    // Only one worker is emptied for a task that must be alone, so that other clients go on.
    const auto* least_busy = *std::ranges::min_element(serving.workers, {}, [](const WorkerLoad* worker) {
      return std::pair(worker->suspect != 0, worker->backlogs.size());
    });
    for (const auto* worker : serving.workers) {
      if (worker->suspect != 0 || (serving.sort != Sort::suspect && worker != least_busy)) continue;
      draining_.emplace(worker->id, serving.sort == Sort::suspect ? first.client : 0);
    }
    return false;
  }

  if (transfer_ns(first, *best) > 0 && serving.sort == Sort::ordinary) {
    auto other = std::next(chosen);
    for (int i = 0; i < lookahead && other != tasks.end() && chosen == tasks.begin(); ++i, ++other) {
      const auto& task = **other;
      const bool alike = task.kind().priority == first.kind().priority && !task.inputs.empty();
      if (alike && transfer_ns(task, *best) == 0) chosen = other;
    }
  }
  assign(*tasks.extract(chosen).value(), *best, serving.sort);
  return true;
}

bool Dispatcher::has_room(const WorkerLoad& worker, Sort sort, ClientId client) const {
  if (sort == Sort::immediate) return true;
  if (sort == Sort::isolated) return worker.backlogs.empty();
  if (worker.isolated || draining_.contains({worker.id, 0})) return false;
  const auto backlog = worker.backlogs.find(client);
  if (sort == Sort::suspect) return worker.suspect == 0 && backlog == worker.backlogs.end();
  if (draining_.contains({worker.id, client})) return false;
  return backlog == worker.backlogs.end() || (!backlog->second.stalled && backlog->second.load_ns < window_ns);
}

void Dispatcher::assign(Task& task, WorkerLoad& worker, Sort sort) {
  task.state = Task::State::assigned;
  task.attempt = ++last_attempt_;
  invariants_.note(task.subject(), "it went to worker {} as attempt {}", worker.id, task.attempt);
  Handed handed{.task = &task, .worker = worker.id, .unannounced = task.deaths > 0};
  const auto pace_ns = *task.shared->pace_ns;
  handed.cost_ns = transfer_ns(task, worker) + static_cast<std::int64_t>(task.arguments.size() + task.value.size_bytes);
  if (sort != Sort::immediate) {
    handed.cost_ns += pace_ns == 0 || handed.unannounced ? window_ns : std::max(pace_ns, least_cost_ns);
    handed.backlog = task.client;
    auto& backlog = worker.backlogs[task.client];
    ++backlog.count;
    backlog.load_ns += handed.cost_ns;
  }
  if (handed.unannounced) {
    worker.suspect = task.attempt;
    worker.isolated = sort == Sort::isolated;
  }
  ++worker.attempts;
  worker.load_ns += handed.cost_ns;
  send(task.attempt, handed_.emplace(task.attempt, handed).first->second);
}

}  // namespace shoal::tasks
