#pragma once

#include "scheduler/border.hpp"
#include "scheduler/membership/surveys.hpp"
#include "scheduler/retirement.hpp"

namespace shoal {

// The scheduler's logic: an event goes in, and messages to send come out. It has no socket, clock or thread. It only
// routes each event to the parts that it concerns.
class SchedulerState {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  explicit SchedulerState(std::uint64_t cluster, TaskSettings settings = {}, HistoryLimit history = {});
  SchedulerState(const SchedulerState&) = delete;
  SchedulerState& operator=(const SchedulerState&) = delete;

  std::vector<Send> received(LinkId link, Message message);
  std::vector<Send> lost(LinkId link, const Error& reason);
  // After every round of events, and now and then without one.
  std::vector<Send> tick(Instant now);

  const Membership& members() const { return members_; }
  const GraphJobs& graphs() const { return graphs_; }
  const FutureTasks& futures() const { return futures_; }
  // Whether it remembers no job, graph or task.
  bool is_blank() const;

 private:
  void join_client(LinkId link);
  void join_worker(LinkId link, msg::WorkerJoin join);
  void from_client(ClientId client, Message& message);
  void from_worker(WorkerId worker, Message& message);
  void run_failed(const msg::RunFailed& failure);
  void lose_client(ClientId client);
  void lose_worker(WorkerId worker, const std::string& how, bool evicted);
  // Does what the last event has made possible. Returns whether futures may have more to hand out than before.
  bool advance();
  // The same, and returns all that is to be sent.
  std::vector<Send> settle();

  std::uint64_t cluster_;
  std::chrono::milliseconds worker_timeout_;
  Invariants invariants_;
  Membership members_;
  Outbox outbox_{members_};
  Surveys surveys_{members_, outbox_};
  PersistedChunks persisted_;
  Runs runs_{members_, outbox_, persisted_};
  Handovers handovers_{outbox_, persisted_.catalogue(), runs_};
  GraphJobs graphs_{members_, outbox_, persisted_, runs_, handovers_, invariants_, worker_timeout_};
  Retirement retirement_{members_, persisted_.catalogue(), handovers_, graphs_};
  FutureTasks futures_;
  Border border_{persisted_, graphs_, futures_};
};

}  // namespace shoal
