// A job's way from its call to its end.
#include "scheduler/graphs/graph_jobs.hpp"

#include "core/ir/dims.hpp"

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

constexpr int max_tries_to_rebalance = 8;

}  // namespace

GraphJobs::GraphJobs(const Membership& members, Outbox& outbox, PersistedChunks& persisted, Runs& runs,
                     Handovers& handovers, Invariants& invariants, std::chrono::milliseconds worker_timeout)
    : members_(members),
      outbox_(outbox),
      persisted_(persisted),
      catalogue_(persisted.catalogue()),
      runs_(runs),
      invariants_(invariants),
      worker_timeout_(worker_timeout),
      rebalancer_(members, catalogue_, runs, handovers) {
  persisted.is_elastic = [this](ClientId client) { return checkpoints_.can_clear(client); };
}

void GraphJobs::submit(RequestId request, Graph graph, int priority) {
  if (is_in_use(request)) return;
  Job job{Job::Kind::compute, request, request, std::make_shared<const Graph>(std::move(graph)), 0};
  job.priority = priority;
  job.outputs.resize(job.graph->outputs().size());
  std::iota(job.outputs.begin(), job.outputs.end(), 0);
  job.inputs = inputs_for(*job.graph, job.outputs);
  try {
    persisted_.require_wanted(job.inputs);
  } catch (const Error& error) {
    persisted_.note_failure(request, error);
    outbox_.reply(request, msg::Failed{request, error});
    return outbox_.reply(request, msg::Forget{request});
  }
  job.serial = persisted_.lineage().add(request, job.graph, job.inputs).serial;
  catalogue_.add(request, *job.graph);
  add_job(std::move(job));
}

void GraphJobs::ask_who_has(const msg::WhoHas& question) {
  if (is_in_use(question.request)) return;
  Job job{Job::Kind::who_has, question.request, question.request, nullptr, persisted_.lineage().next_serial()};
  job.moves_left = question.rebalances ? max_tries_to_rebalance : 0;
  try {
    const auto& [graph, first, count] = question.chunks;
    for (std::uint64_t i = 0; i < count; ++i)
      persisted_.require_wanted({&job.inputs.emplace_back(graph, first + i), 1});
  } catch (const Error& error) {
    return outbox_.reply(question.request, msg::Failed{question.request, error});
  }
  add_job(std::move(job));
}

bool GraphJobs::is_in_use(RequestId request) const {
  return jobs_of_call_.contains(request) || persisted_.lineage().contains(request);
}

void GraphJobs::cancel(RequestId call) {
  end_call(call, {Errc::cancelled, "the call that was to make an input was cancelled"});
  persisted_.release_all(call);
}

void GraphJobs::results_received(RequestId call) { complete_call(call); }

void GraphJobs::add_job(Job job) {
  const auto id = job.id = next_job_++;
  invariants_.note(job.subject(), "job {} is to make {} chunks of graph {} from {}", id, job.outputs.size(), job.source,
                   job.inputs.size());
  if (job.graph) catalogue_.add_jobs(job.source, 1);
  const auto keeps = job.keeps();
  catalogue_.set_maker(keeps, id);
  for (const auto chunk : keeps) {
    job.kept_bytes = std::min(job.kept_bytes + catalogue_.find(chunk)->size_bytes, max_elements);
  }
  set_inputs(job, std::exchange(job.inputs, {}));
  jobs_of_call_[job.call].insert(id);
  waiting_.consider(job);
  jobs_.emplace(id, std::move(job));
}

void GraphJobs::set_inputs(Job& job, std::vector<ChunkId> inputs) {
  catalogue_.add_readers(inputs, 1);
  catalogue_.add_readers(std::exchange(job.inputs, std::move(inputs)), -1);
}

// A result counts only once the runs that it read from have finished everywhere. Until then one of them may yet fail
// for a transfer that its receiver took to be whole.
void GraphJobs::run_done(WorkerId worker, RunId run) {
  const auto found = job_of_run_.find(run);
  if (found == job_of_run_.end()) return;
  auto& job = jobs_.at(found->second);
  invariants_.note(job.subject(), "worker {} finished run {}", worker, run);
  job.retries.set_at_work(worker, false);
  if (job.attempt.unfinished.erase(worker) == 0 || !job.attempt.unfinished.empty()) return;
  awaiting_sources_.insert(run);

  const auto is_made = [this](ChunkId chunk) { return catalogue_.find(chunk)->maker == 0; };
  for (auto next = awaiting_sources_.find(run); next != awaiting_sources_.end();) {
    const auto candidate = *next;
    const auto id = job_of_run_.at(candidate);
    if (std::ranges::all_of(jobs_.at(id).inputs, is_made)) {
      finish_job(id);
    } else if (candidate == run) {
      return;
    }
    next = awaiting_sources_.upper_bound(candidate);
  }
}

void GraphJobs::end_attempt(Job& job) {
  runs_.end(job.attempt);
  strands_.leave(std::exchange(job.place, {}));
  awaiting_sources_.erase(job.attempt.run);
}

void GraphJobs::finish_job(JobId id) {
  auto& job = jobs_.at(id);
  invariants_.note(job.subject(), "job {} finished", id);
  end_attempt(job);
  catalogue_.set_maker(job.keeps(), 0);
  std::erase_if(job.outputs, [&](auto output) { return job.graph->outputs()[output].fate != Fate::fetch; });
  job.state = Job::State::delivering;
  waiting_.wake_followers(id);
  if (job.kind == Job::Kind::restore) return remove_job(id);
  if (job.kind == Job::Kind::checkpoint) return complete_call(job.call);

  if (job.kept_bytes > 0) persisted_.lineage().finish(job.call);
  outbox_.reply(job.call, msg::Finished{job.call});
  if (job.outputs.empty()) return complete_call(job.call);
  set_inputs(job, inputs_for(*job.graph, job.outputs));
}

// Unless it is running.
void GraphJobs::remove_job(JobId id) {
  auto job = std::move(jobs_.extract(id).mapped());
  catalogue_.set_maker(job.keeps(), 0);
  set_inputs(job, {});
  if (job.graph) catalogue_.add_jobs(job.source, -1);
  job_of_run_.erase(job.attempt.run);
  waiting_.remove(job);
  const auto siblings = jobs_of_call_.find(job.call);
  siblings->second.erase(id);
  if (siblings->second.empty()) jobs_of_call_.erase(siblings);
}

void GraphJobs::end_call(RequestId call, const Error& error) {
  const auto found = jobs_of_call_.find(call);
  if (found == jobs_of_call_.end()) return;
  invariants_.note({"call", call}, "it ended: {}", error.what());
  for (const auto id : std::set(found->second)) {
    const auto& job = jobs_.at(id);
    if (job.state == Job::State::running) {
      const auto at_work = job.retries.workers_in_user_code();
      stop_job(id);
      for (const auto worker : at_work) outbox_.to_worker(worker, msg::Cancel{call});
    }
    if (job.kind == Job::Kind::compute && !job.keeps().empty()) persisted_.lineage().fail(call, error);
    remove_job(id);
  }
  if (const auto own = own_calls_.extract(call)) own.mapped()(error);
}

void GraphJobs::complete_call(RequestId call) {
  const auto own = own_calls_.extract(call);
  end_call(call, {Errc::cancelled, "the call has ended"});
  if (own) own.mapped()({});
}

// The client answers with a Cancel, which releases what the call has kept.
void GraphJobs::fail_call(RequestId call, const Error& error) {
  persisted_.note_failure(call, error);
  if (!own_calls_.contains(call)) outbox_.reply(call, msg::Failed{call, error});
  end_call(call, error);
}

}  // namespace shoal
