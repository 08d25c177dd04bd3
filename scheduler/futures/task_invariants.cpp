// What must hold of the futures' tasks between two events.
#include "scheduler/futures/task_graph.hpp"

#include <algorithm>

namespace shoal::tasks {

void TaskGraph::check_invariants() const {
  using State = Task::State;
  struct Dependents {
    std::uint32_t pending = 0;
    std::uint32_t all = 0;
  };
  std::unordered_map<const Task*, Dependents> dependents;
  std::int64_t pending = 0;
  for (const auto& [id, task] : tasks_) {
    pending += task.pending() ? 1 : 0;
    for (const auto* input : task.inputs) {
      dependents[input].pending += task.pending() ? 1 : 0;
      ++dependents[input].all;
    }
  }
  invariants_.require(pending == pending_, {"scheduler"}, "the count of pending tasks is right");
  for (const auto& [id, task] : tasks_) {
    const auto require = [&](bool holds, const char* fact) { invariants_.require(holds, task.subject(), fact); };
    const bool has_inputs = std::ranges::all_of(task.inputs, [](auto* input) { return input->state == State::done; });
    const auto* handed = dispatcher_.find(task.attempt);
    require(task.needed_by == dependents[&task].pending && task.cited_by == dependents[&task].all,
            "a task counts its dependents");
    require(task.wanted() || task.is_cited(), "a task that nobody wants or cites is forgotten");
    require(task.state != State::waiting || !has_inputs || task.kind().mode == Mode::lend,
            "a waiting task lacks an input");
    require(task.state != State::ready || has_inputs, "a ready task has its inputs");
    require((task.state == State::assigned) == (handed != nullptr && handed->task == &task),
            "a task is assigned exactly while a worker has its attempt");
    require(task.stored() == !task.holders.empty(), "a value has holders exactly while it is stored");
    require(!task.stored() || (task.state == State::done && task.wanted()),
            "only a done, wanted task has a stored value");
  }
}

void Dispatcher::check_invariants() const {
  std::map<WorkerId, std::pair<std::size_t, std::int64_t>> sums;
  for (const auto& [attempt, handed] : handed_) {
    invariants_.require(loads_.contains(handed.worker), {"worker", handed.worker}, "only a member has attempts");
    ++sums[handed.worker].first;
    sums[handed.worker].second += handed.cost_ns;
  }
  for (const auto& [id, worker] : loads_) {
    invariants_.require(sums[id] == std::pair(worker.attempts, worker.load_ns), {"worker", id},
                        "a worker's load is that of its attempts");
  }
  for (const auto& [key, queue] : queues_) {
    for (const auto* task : queue.tasks) {
      invariants_.require(task->state == Task::State::ready, task->subject(), "only a ready task is queued");
    }
  }
}

void StoredValues::check(Invariants& invariants) const {
  for (const auto& [value, task] : tasks_) {
    for (const auto holder : task->holders) {
      invariants.require(loads_.contains(holder) && loads_.at(holder).stored.contains(value), task->subject(),
                         "each holder of a value is a member, and lists it");
    }
  }
}

}  // namespace shoal::tasks
