#pragma once

#include "scheduler/futures/task_batcher.hpp"

#include <chrono>
#include <set>
#include <unordered_map>

namespace shoal::tasks {

// Hands ready tasks to workers. Each client has a backlog at each worker, which is kept a few milliseconds full: one
// long task, or thousands of short ones.
//
// A task that a worker had when it died is a suspect. It runs alone in its backlog, beside no other suspect, and after
// a second death alone on its worker.
class Dispatcher {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // A task at a worker, until the worker reports on it.
  struct Handed {
    Task* task = nullptr;  // null once it has been withdrawn
    WorkerId worker = 0;
    ClientId backlog = 0;  // none for what does not wait its turn
    std::int64_t cost_ns = 0;
    bool unannounced = false;  // a suspect that has not been let start
  };

  Dispatcher(const Membership& members, WorkerLoads& loads, Batcher& batcher, Invariants& invariants,
             std::chrono::milliseconds patience)
      : members_(members), loads_(loads), batcher_(batcher), invariants_(invariants), patience_(patience) {}

  void add(Task& task);
  // For a task that calls no function, and that only this worker can do.
  void assign_at_once(Task& task, WorkerId worker) { assign(task, loads_.at(worker), Sort::immediate); }
  // A task that is ready or assigned is to run no more.
  void withdraw(Task& task);
  // Returns the tasks that it has given up on, for want of a worker that may run them. They are still ready.
  std::vector<Task*> dispatch(Time now);

  const Handed* find(AttemptId attempt) const;
  std::vector<AttemptId> attempts_at(WorkerId worker) const;
  void let_start(AttemptId attempt);
  // Forgets the attempt. Returns its task, which is left waiting, unless it has been withdrawn.
  Task* end(AttemptId attempt, Report::Status how = Report::Status::returned);

  bool empty() const { return queues_.empty() && handed_.empty(); }
  void check_invariants() const;

 private:
  // In the order in which they are served.
  enum class Sort { immediate, isolated, suspect, ordinary };
  struct Before {
    bool operator()(const Task* a, const Task* b) const;
  };
  struct Queue {
    std::set<Task*, Before> tasks{};
    std::optional<Time> unserved_since{};
  };
  using QueueKey = std::tuple<Sort, ClientId, std::vector<std::string>>;
  // A queue during one dispatch.
  struct Serving {
    Sort sort;
    Queue* queue;
    std::vector<WorkerLoad*> workers{};
  };

  static QueueKey key_of(const Task& task);
  bool serve_one(const Serving& serving);
  bool has_room(const WorkerLoad& worker, Sort sort, ClientId client) const;
  void assign(Task& task, WorkerLoad& worker, Sort sort);
  void send(AttemptId attempt, const Handed& handed);

  const Membership& members_;
  WorkerLoads& loads_;
  Batcher& batcher_;
  Invariants& invariants_;
  std::chrono::milliseconds patience_;
  std::map<QueueKey, Queue> queues_;  // none is empty
  std::unordered_map<AttemptId, Handed> handed_;
  AttemptId last_attempt_ = 0;
  // During a dispatch: the backlogs that are left to drain for a suspect, with client zero for all of a worker's.
  std::set<std::pair<WorkerId, ClientId>> draining_;
};

}  // namespace shoal::tasks
