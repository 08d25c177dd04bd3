#pragma once

#include "scheduler/futures/task_graph.hpp"
#include "scheduler/membership/crash_blame.hpp"

namespace shoal {

struct TaskSettings {
  std::chrono::milliseconds worker_timeout{30'000};   // how long a task waits for a worker that may run it
  std::vector<std::string> plugins{};                 // for every worker to load
  std::size_t lineage_bytes = std::size_t{64} << 20;  // of recipes, for each client
  // Hears each cause once, and not the dependents that fail with it.
  std::function<void(const Error&)> task_failed = [](const Error&) {};
};

// The scheduler's policy for futures. Each task goes to a worker once its inputs are done.
class FutureTasks {
 public:
  FutureTasks(const Membership& members, Outbox& outbox, Invariants& invariants, TaskSettings settings,
              bool checkpoints);

  void from_client(ClientId client, const msg::Tasks& message);
  void client_lost(ClientId client);

  void worker_joined(WorkerId worker);
  void from_worker(WorkerId worker, const msg::Tasks& message);
  // `how` is a sentence that names the worker.
  void worker_lost(WorkerId worker, const std::string& how, const CrashBlame& blame);

  // At the border with arrays. The changes take effect at settle().
  std::vector<tasks::Crossing> take_crossings() { return graph_.take_crossings(); }
  // These two answer a task that has sought its chunk. Without a holder, it seeks again.
  // A chunk that itself came from futures may be the end of a long chain.
  void lend(tasks::TaskId id, std::optional<WorkerId> holder, bool came_from_futures);
  void cannot_lend(tasks::TaskId id, const Error& error);
  // Unless its task is at work on it.
  void keep_again(ChunkId chunk) { graph_.keep_again(chunk); }
  void forget_array(RequestId graph) { graph_.forget_arrays(graph, graph + 1); }
  void settle() { graph_.settle(); }

  // Hands out the tasks that are ready, and flushes.
  void tick(std::chrono::steady_clock::time_point now);
  // Sends what the events so far have led to, so that a later message does not overtake it.
  void flush() { batcher_.flush(); }

  // Whether a retiring worker still has tasks to finish, or values to hand over.
  bool needs(WorkerId worker) const;
  std::size_t attempts_on(WorkerId worker) const { return loads_.at(worker).attempts; }
  // Whether a task is running again to see if it kills workers.
  bool is_trying_suspects() const;
  // Whether it has forgotten every task and value.
  bool empty() const { return graph_.empty() && dispatcher_.empty() && values_.empty(); }
  // Tasks that have not ended.
  std::int64_t pending() const { return graph_.pending(); }
  void check_invariants() const;

 private:
  // How long each function has lately taken, by its name.
  using Paces = std::map<std::string, std::shared_ptr<std::int64_t>>;

  void give_up(tasks::Task& task);

  // future_tasks_messages.cpp
  void take_orders(ClientId client, tasks::Orders orders);
  void take_reports(tasks::WorkerLoad& worker, tasks::Reports reports);
  void take_report(tasks::WorkerLoad& worker, tasks::Report report);
  void take_arrival(tasks::WorkerLoad& worker, tasks::AttemptId value);
  // Returns the task whose value it is, if that is still stored.
  tasks::Task* take_miss(const tasks::Miss& miss);
  int count_miss(tasks::Task& task) const;
  void share_plugin(const std::string& path);

  const Membership& members_;
  Outbox& outbox_;
  Invariants& invariants_;
  TaskSettings settings_;
  std::map<ClientId, Paces> paces_;  // of each client that has submitted a task
  tasks::WorkerLoads loads_;
  tasks::Batcher batcher_{outbox_};
  tasks::StoredValues values_{members_, loads_, batcher_};
  tasks::Dispatcher dispatcher_{members_, loads_, batcher_, invariants_, settings_.worker_timeout};
  tasks::TaskGraph graph_;
};

}  // namespace shoal
