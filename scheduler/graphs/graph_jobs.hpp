#pragma once

#include "core/base/invariants.hpp"
#include "scheduler/graphs/checkpoints.hpp"
#include "scheduler/graphs/rebalancer.hpp"
#include "scheduler/graphs/waiting_jobs.hpp"
#include "scheduler/planning/planner.hpp"

namespace shoal {

// The scheduler's policy for graphs. A call becomes a job, which is planned whole and run until an attempt succeeds.
class GraphJobs {
 public:
  using Instant = std::chrono::steady_clock::time_point;
  using Ended = std::function<void(const std::optional<Error>&)>;

  GraphJobs(const Membership& members, Outbox& outbox, PersistedChunks& persisted, Runs& runs, Handovers& handovers,
            Invariants& invariants, std::chrono::milliseconds worker_timeout);

  // From clients. A request that is already in use is ignored.
  void submit(RequestId request, Graph graph, int priority = 0);
  void import(const msg::Import& array);
  void ask_who_has(const msg::WhoHas& question);
  void cancel(RequestId call);
  void results_received(RequestId call);
  void client_lost(ClientId client);

  // From workers. A report on a run that has ended is late, and harmless.
  void run_done(WorkerId worker, RunId run);
  void run_failed(const msg::RunFailed& failure);
  void announced(WorkerId worker, const msg::Announce& announcement);
  // The graphs' part of the evidence about this worker's death.
  CrashBlame user_code_on(WorkerId worker) const;
  void worker_lost(WorkerId worker, const std::string& how, const CrashBlame& blame);

  // From futures. The worker has been told to keep the chunk.
  void imported(ChunkId chunk, WorkerId holder);
  void import_failed(ChunkId chunk, const Error& error);
  // Ends when each of these chunks has a holder, and has been made.
  void make_available(ClientId client, std::vector<ChunkId> chunks, Ended ended);
  // Ends the graph's call, if nobody is left who could read what it makes.
  void cancel_if_abandoned(RequestId graph);
  // The chunks that futures make, and that jobs have begun to wait for.
  std::vector<ChunkId> take_wanted_imports() { return std::exchange(wanted_imports_, {}); }

  // A worker has joined, or chunks have moved.
  void wake_stalled() { waiting_.wake_stalled(); }
  // Suspects among futures are tried first, so that neither kind is blamed for the other's crash.
  void pass_time(Instant now, bool futures_have_suspects);
  // Starts every job that the events so far have made ready.
  void start_ready();

  bool empty() const { return jobs_.empty(); }
  bool has_runs() const { return !job_of_run_.empty(); }
  bool waits_for_time() const { return waiting_.any_stalled(); }
  // Whether workers would be held up if this client stopped answering.
  bool depends_on(ClientId client) const;
  // That of the call's own graph, while it runs.
  std::optional<RunId> run_of(RequestId call) const;
  // Places the graph, and runs nothing.
  monitor::Rehearsed rehearse(const Graph& graph) const;
  void check_invariants() const;

 private:
  // A job's way from its call to its end: graph_jobs.cpp
  bool is_in_use(RequestId request) const;
  RequestId next_own_call(ClientId client) { return first_own_call_for(client) + own_call_count_++; }
  void add_job(Job job);
  void set_inputs(Job& job, std::vector<ChunkId> inputs);
  void end_attempt(Job& job);
  void finish_job(JobId id);
  void remove_job(JobId id);
  // Ends every job of the call. What they were yet to make fails its readers with `error`.
  void end_call(RequestId call, const Error& error);
  void fail_call(RequestId call, const Error& error);
  void complete_call(RequestId call);

  // Starting jobs: graph_jobs_start.cpp
  void consider(Job& job);
  // The job whose next step this one has to wait for, if any.
  JobId blocker_of(Job& job) const;
  // Returns whether the job now waits for its inputs to go to their homes.
  bool waits_for_moves(Job& job);
  void start_job(Job& job);
  void enter_strand(Job& job);
  void start_checkpoints(Instant now);

  // Returns whether it now waits for a chunk that a future makes: graph_jobs_border.cpp
  bool waits_for_imports(Job& job);

  // Makes it wait for another attempt, and with it the jobs that read what it was making: graph_jobs_recovery.cpp
  void stop_job(JobId id);

  const Membership& members_;
  Outbox& outbox_;
  PersistedChunks& persisted_;
  Catalogue& catalogue_;
  Runs& runs_;
  Invariants& invariants_;
  std::chrono::milliseconds worker_timeout_;

  std::map<JobId, Job> jobs_;
  std::map<RequestId, std::set<JobId>> jobs_of_call_;
  std::map<RunId, JobId> job_of_run_;     // a run follows those that make its inputs
  std::set<RunId> awaiting_sources_;      // its workers have finished, but not all who make its inputs
  std::map<RequestId, Ended> own_calls_;  // that no client has made
  std::uint64_t own_call_count_ = 0;
  std::vector<ChunkId> wanted_imports_;
  WaitingJobs waiting_;
  Strands strands_;
  Checkpoints checkpoints_{members_, persisted_};
  Rebalancer rebalancer_;
  PlanCache plans_;
  JobId next_job_ = 1;
  Instant had_workers_at_;
  Instant looked_at_stalled_;
};

}  // namespace shoal
