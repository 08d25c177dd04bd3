#pragma once

#include "scheduler/futures/task_dispatcher.hpp"
#include "scheduler/futures/task_values.hpp"

#include <functional>

namespace shoal::tasks {

// So at most one value in this many of a chain is copied.
inline constexpr std::uint32_t least_anchor_depth = 64;

// The tasks and what they need of each other. It starts those that are wanted, drops those that are not, and makes lost
// values again from their recipes. A change takes full effect at settle(), and only that erases a task.
class TaskGraph {
 public:
  TaskGraph(Dispatcher& dispatcher, StoredValues& values, Batcher& batcher, Invariants& invariants,
            std::size_t lineage_bytes, bool anchors, std::function<void(const Error&)> failed)
      : dispatcher_(dispatcher),
        values_(values),
        batcher_(batcher),
        invariants_(invariants),
        lineage_limit_bytes_(lineage_bytes),
        makes_anchors_(anchors),
        failed_(std::move(failed)) {}

  Task* find(TaskId id);
  bool empty() const { return tasks_.empty() && lineages_.empty(); }
  std::int64_t pending() const { return pending_; }

  void add(ClientId client, std::shared_ptr<const SharedKind> shared, Order order);
  void release(Task& task);
  void release_all(ClientId client);

  // For a task that an attempt has left waiting. A finished one has its value in place.
  void retry(const Task& task) { to_examine_.push_back(task.id); }
  void finish(Task& task, Result::Status status = Result::Status::done);
  // At any state.
  void fail(Task& task, const Error& error) {
    failed_(error);
    fail(task, std::make_shared<const Error>(error));
  }
  // Its value has no holder left.
  void lose(Task& task, const std::string& why);
  void tell_client(const Task& task, Result::Status status = Result::Status::done);

  // Its value has got another holder.
  void copied(Task& task);
  // A worker has gone, and may have held an anchor.
  void copy_anchors();

  // task_border.cpp
  std::vector<Crossing> take_crossings() { return std::exchange(crossings_, {}); }
  void keep_again(ChunkId chunk);
  // Those of the graphs in [first, end).
  void forget_arrays(RequestId first, RequestId end);

  void settle();
  void check_invariants() const;

 private:
  // The recipes of one client's finished tasks, with what each is charged.
  struct Lineage {
    std::map<TaskId, std::size_t> charges{};
    std::size_t bytes = 0;
  };

  void start(Task& task);
  void stop(Task& task);
  void examine(Task& task);
  void examine_all();
  void review(Task& task);
  void fail(Task& task, std::shared_ptr<const Error> error);

  // task_lineage.cpp
  void keep_recipe(const Task& task);
  void stop_charging(const Task& task);
  void forget_recipe(Task& task);
  // Forgets the oldest recipe of a client that has too many, if there is one.
  bool trim_lineage();
  void consider_as_anchor(Task& task);

  // task_border.cpp
  void enter_border(Task& task);
  // Does nothing unless the task lends a chunk.
  void cross(Crossing::Event event, const Task& task);
  // A task that keeps a chunk has ended.
  void tell_array(Task& task);

  Dispatcher& dispatcher_;
  StoredValues& values_;
  Batcher& batcher_;
  Invariants& invariants_;
  std::size_t lineage_limit_bytes_;
  bool makes_anchors_;
  std::function<void(const Error&)> failed_;
  std::int64_t pending_ = 0;
  std::unordered_map<TaskId, Task> tasks_;
  std::map<ClientId, Lineage> lineages_;
  std::map<ChunkId, TaskId> keepers_;
  std::vector<Crossing> crossings_;
  // Lists instead of recursion, since chains can be long.
  std::vector<TaskId> to_examine_;  // may have become ready, or lost an input
  std::vector<TaskId> to_review_;   // may no longer be wanted
  bool input_undone_ = false;       // a task that was done, and that others need, no longer is
};

}  // namespace shoal::tasks
