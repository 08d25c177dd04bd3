#pragma once

#include "scheduler/futures/task_batcher.hpp"

#include <unordered_map>

namespace shoal::tasks {

// Which workers hold the values that are too large to travel with messages.
class StoredValues {
 public:
  StoredValues(const Membership& members, WorkerLoads& loads, Batcher& batcher)
      : members_(members), loads_(loads), batcher_(batcher) {}

  // The task with this value, unless it has been freed or lost.
  Task* find(AttemptId value) const;
  bool empty() const { return tasks_.empty(); }

  // The value says what it is stored as.
  void add(Task& task, Value value, WorkerLoad& holder);
  void add_holder(Task& task, WorkerLoad& holder);
  // These tell the holders. The first may leave a value with none.
  void remove_holder(Task& task, WorkerLoad& holder);
  void free(Task& task);

  // Has another worker copy it, on another host if there is one. False if there is none.
  bool copy_elsewhere(Task& task);
  // Moves a retiring worker's values to the others, some at a time.
  void hand_over(WorkerLoad& leaver);

  void check(Invariants& invariants) const;

 private:
  void send_copy(Task& task, WorkerId from, WorkerId to);

  const Membership& members_;
  WorkerLoads& loads_;
  Batcher& batcher_;
  std::unordered_map<AttemptId, Task*> tasks_;
};

// The value of a task that is done, as the message to a worker or client gives it. `turn` spreads readers over holders.
Value locate(const Task& task, std::optional<WorkerId> reader, std::uint64_t turn);

}  // namespace shoal::tasks
