// After a fault, the runs that it touched start again from their inputs. An input that is gone is made again from its
// lineage, when a job first needs it.
#include "scheduler/graphs/graph_jobs.hpp"

#include <algorithm>

namespace shoal {

void GraphJobs::run_failed(const msg::RunFailed& failure) {
  const auto found = job_of_run_.find(failure.run);
  if (found == job_of_run_.end()) return;
  const auto id = found->second;
  auto& job = jobs_.at(id);
  invariants_.note(job.subject(), "run {} failed: {}", failure.run, failure.error.what());
  const auto error = job.retries.run_failed(failure);
  error ? fail_call(job.call, *error) : stop_job(id);
}

void GraphJobs::announced(WorkerId worker, const msg::Announce& announcement) {
  const auto found = job_of_run_.find(announcement.run);
  if (found == job_of_run_.end()) return;
  jobs_.at(found->second).retries.announced(worker, announcement);
  if (announcement.starting) outbox_.to_worker(worker, announcement);
}

void GraphJobs::client_lost(ClientId client) {
  const auto first = first_request_of(client);
  const auto end = first_request_of(client + 1);
  for (auto call = jobs_of_call_.lower_bound(first); call != jobs_of_call_.end() && call->first < end;) {
    end_call((call++)->first, {Errc::data_lost, "a persisted array is gone: the client that persisted it has closed"});
  }
  // Another client's call may be restoring chunks from its uploads.
  for (const auto& [id, job] : jobs_) {
    if (job.uploads && client_of(job.source) == client) stop_job(id);
  }
  checkpoints_.client_lost(client);
  // A checkpoint goes with the graphs that it stands for, on which another client's may depend.
  for (const auto graph : catalogue_.graphs(first, first_own_call_for(client))) persisted_.release_all(graph);
}

// A job that a peer's report has stopped may still have been running there, which only its last attempt tells.
CrashBlame GraphJobs::user_code_on(WorkerId worker) const {
  CrashBlame blame;
  for (const auto& [id, job] : jobs_) {
    if (job.retries.is_unannounced_on(worker)) {
      ++blame.unannounced_graphs;
    } else if (job.state == Job::State::running && job.retries.has_user_code_on(worker)) {
      ++blame.announced_graphs;
    }
  }
  return blame;
}

void GraphJobs::worker_lost(WorkerId worker, const std::string& how, const CrashBlame& blame) {
  // A job that already waits may be waiting for this very reason, which a peer saw first.
  std::vector<std::pair<RequestId, Error>> failures;
  for (auto& [id, job] : jobs_) {
    if (job.state == Job::State::delivering) continue;
    if (!job.attempt.workers.contains(worker)) {
      // A handover may have moved an input there since the run began.
      const auto is_there = [&](ChunkId chunk) { return catalogue_.find(chunk)->holder == worker; };
      if (job.state == Job::State::running && std::ranges::any_of(job.inputs, is_there)) stop_job(id);
      continue;
    }
    invariants_.note(job.subject(), "{}", how);
    if (const auto error = job.retries.worker_lost(worker, how, blame)) failures.emplace_back(job.call, *error);
    stop_job(id);
  }
  for (const auto chunk : catalogue_.held_by(worker)) catalogue_.place(chunk, {});
  for (const auto& [call, error] : failures) {
    if (jobs_of_call_.contains(call)) fail_call(call, error);
  }
  wake_stalled();
}

void GraphJobs::stop_job(JobId id) {
  if (jobs_.at(id).state == Job::State::waiting) return;
  std::set<JobId> with_readers;
  const auto stop = [&](JobId stopped) {
    auto& job = jobs_.at(stopped);
    invariants_.note(job.subject(), "job {} stopped", stopped);
    if (job.state == Job::State::running) end_attempt(job);
    for (const auto chunk : job.keeps()) {
      catalogue_.discard(chunk);
      if (catalogue_.find(chunk)->readers > 0) with_readers.insert(stopped);
    }
    job_of_run_.erase(job.attempt.run);
    job.state = Job::State::waiting;
    job.stalled_since.reset();
    waiting_.consider(job);
    waiting_.wake_followers(stopped);
  };
  stop(id);

  const auto is_undone = [&](ChunkId chunk) { return with_readers.contains(catalogue_.find(chunk)->maker); };
  auto next = job_of_run_.upper_bound(jobs_.at(id).attempt.run);
  while (next != job_of_run_.end() && !with_readers.empty()) {
    const auto reader = (next++)->second;
    const auto& job = jobs_.at(reader);
    if (job.state == Job::State::running && std::ranges::any_of(job.inputs, is_undone)) stop(reader);
  }
}

}  // namespace shoal
