#pragma once

#include "comm/messages.hpp"
#include "scheduler/catalogue.hpp"
#include "scheduler/placement.hpp"
#include "scheduler/task_queue.hpp"

namespace shoal {

// The scheduler's logic: an event goes in, and messages to send come out. It has no socket, clock or thread.
class SchedulerState {
 public:
  explicit SchedulerState(std::uint64_t cluster, TaskSettings tasks = {})
      : cluster_(cluster), tasks_(std::move(tasks)) {}

  std::vector<Send> received(LinkId link, Message message);
  std::vector<Send> lost(LinkId link, const Error& reason);
  // After every round of events, and now and then without one.
  std::vector<Send> tick(std::chrono::steady_clock::time_point now);

  bool is_worker(LinkId link) const { return worker_of_.contains(link); }

 private:
  struct Worker {
    LinkId link;
    WorkerInfo info;
    std::int64_t runs = 0;
    bool retiring = false;
  };
  struct Run {
    RequestId request = 0;  // none for a handover
    LinkId client = 0;
    std::set<WorkerId> workers{};  // with a plan
    std::set<WorkerId> unfinished{};
    WorkerId leaver = 0;
    std::vector<std::pair<ChunkId, WorkerId>> moves{};  // of a handover
  };
  struct Survey {
    LinkId client;
    std::set<WorkerId> silent{};
    std::map<WorkerId, WorkerInfo> answers{};
  };

  void join_client(LinkId link);
  void join_worker(LinkId link, WorkerInfo info);
  void from_client(LinkId link, Message message);
  void from_worker(WorkerId worker, Message message);
  void lose_client(LinkId link);
  void lose_worker(WorkerId worker, const std::string& how);

  void submit(LinkId client, msg::Submit submission);
  // Sends each worker its plan, unless it is empty.
  RunId start_run(Run run, std::span<const WorkerId> workers, std::vector<Plan> plans);
  void end_run(RunId id);
  void fail_run(RunId id, const Error& error);
  void cancel(RequestId request);
  void release(ChunkRange chunks);
  void answer_who_has(LinkId client, const msg::WhoHas& question);
  void start_survey(LinkId client, RequestId request);
  void finish_surveys();

  // Retirement: scheduler_handover.cpp
  void advance_retirements();
  void start_handover(WorkerId leaver);
  void end_handover(RunId id, const std::optional<Error>& error);
  void dismiss(WorkerId leaver, const std::optional<Error>& error);

  std::optional<RunId> run_involving(WorkerId worker) const;
  // Those that take new work, in order.
  std::vector<WorkerId> working() const;
  // Throws data_lost if no worker has it.
  WorkerId holder(ChunkId chunk) const;
  void introduce_workers(LinkId link);
  // Unless it has gone.
  void tell(WorkerId worker, Message message);
  void broadcast(const Message& message);
  void send(LinkId link, Message message) { sends_.push_back({link, std::move(message)}); }

  std::uint64_t cluster_;
  TaskQueue tasks_;
  std::map<LinkId, RequestId> clients_;  // to the first of their requests
  std::map<WorkerId, Worker> workers_;
  std::map<LinkId, WorkerId> worker_of_;
  std::map<WorkerId, std::string> departed_;  // to what happened
  std::map<RunId, Run> runs_;
  std::map<RequestId, RunId> run_of_;
  // These read chunks that a retiring worker has yet to hand over.
  std::map<RequestId, std::pair<LinkId, msg::Submit>> deferred_;
  std::vector<ChunkRange> deferred_releases_;  // a deferred graph may read these
  std::map<RequestId, Survey> surveys_;
  Catalogue catalogue_;
  std::uint64_t clients_joined_ = 0;
  WorkerId next_worker_ = 0;
  RunId next_run_ = 1;
  std::vector<Send> sends_;
};

}  // namespace shoal
