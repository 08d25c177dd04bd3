// Starts the waiting jobs whose inputs are on workers, or soon will be.
#include "core/ir/dims.hpp"
#include "core/ir/kernel.hpp"
#include "core/os/log.hpp"
#include "scheduler/graphs/graph_jobs.hpp"

#include <algorithm>

namespace shoal {
namespace {

// A step's inputs stay until every worker has finished it, so a quick worker must not get far ahead in a loop. Two
// steps may always overlap, and more while their results take up to a quarter of a worker's memory.
constexpr std::size_t max_steps_in_flight = 32;
constexpr std::int64_t memory_share_of_steps = 4;

// Timing slows a quick function, so those are timed only in one job of so many. A prime does not keep step with a loop.
constexpr JobId timing_interval = 17;

constexpr std::chrono::milliseconds stall_check_interval{10};

// Plans only the job's outputs, which keep their numbers.
Planned plan_job(const Job& job, const WorkerSet& worker_set, PlanCache& cache) {
  if (job.outputs.size() == job.graph->outputs().size()) return cache.plan(job.source, *job.graph, worker_set);
  auto part = *job.graph;
  part.edit().outputs.clear();
  for (const auto output : job.outputs) part.edit().outputs.push_back(job.graph->outputs()[output]);
  auto planned = plan_graph(job.source, part, worker_set);
  for (auto& delivery : planned.deliveries) delivery.output = job.outputs[delivery.output];
  for (auto& plan : planned.plans) {
    for (auto& keep : plan.keeps) keep.output = job.outputs[keep.output];
  }
  return planned;
}

}  // namespace

void GraphJobs::start_ready() {
  while (const auto id = waiting_.next_to_consider()) {
    const auto found = jobs_.find(*id);
    if (found == jobs_.end()) continue;
    const auto call = found->second.call;
    try {
      consider(found->second);
    } catch (const std::exception&) {
      fail_call(call, current_error(Errc::unavailable));
    }
  }
}

void GraphJobs::consider(Job& job) {
  for (auto& restore : persisted_.restores_for(job)) add_job(std::move(restore));
  // A retiring worker's chunks are read once it has handed them over.
  const auto is_leaving = [this](ChunkId chunk) { return !members_.stays(*catalogue_.find(chunk)->holder); };
  const auto id = job.id;
  if (const auto blocker = blocker_of(job); blocker != 0) {
    invariants_.note(job.subject(), "job {} waits for job {}", id, blocker);
    waiting_.follow(job, blocker);
  } else if (waits_for_imports(job)) {
    invariants_.note(job.subject(), "job {} waits for a future", id);
  } else if (job.retries.pause.count() > 0 || !members_.any_stays() ||
             (job.kind == Job::Kind::compute && checkpoints_.holds_up(client_of(job.call))) ||
             (!members_.retiring().empty() && std::ranges::any_of(job.inputs, is_leaving))) {
    invariants_.note(job.subject(), "job {} stalls", id);
    waiting_.stall(job);
  } else if (!waits_for_moves(job)) {
    start_job(job);
    waiting_.wake_followers(id);
  }
}

bool GraphJobs::waits_for_moves(Job& job) {
  if (job.kind == Job::Kind::compute && !std::exchange(job.was_weighed, true) && rebalancer_.has_suffered_enough(job))
    job.moves_left = 1;
  if (job.moves_left > 0 && job.follows != 0) {
    waiting_.follow(job, job.follows);
    return true;
  }
  if (job.moves_left > 0 && !rebalancer_.reads_moving_chunks(job)) {
    // A computation goes ahead whatever becomes of the handover.
    const auto ended = [this, id = job.id, is_last = job.moves_left == 1](const std::optional<Error>& error) {
      const auto mover = jobs_.find(id);
      if (error && is_last && mover != jobs_.end() && mover->second.kind == Job::Kind::who_has)
        fail_call(mover->second.call, *error);
      wake_stalled();
    };
    job.moves_left = rebalancer_.start(job, ended) ? job.moves_left - 1 : 0;
  }
  if (!rebalancer_.reads_moving_chunks(job)) return false;
  invariants_.note(job.subject(), "job {} waits for a handover", job.id);
  waiting_.stall(job);
  return true;
}

JobId GraphJobs::blocker_of(Job& job) const {
  std::pair<std::uint64_t, JobId> unstarted;
  std::pair<std::uint64_t, JobId> running;
  for (const auto chunk : job.inputs) {
    const auto& entry = *catalogue_.find(chunk);
    if (entry.maker == 0) continue;
    auto& latest = entry.holder ? running : unstarted;
    if (entry.maker != latest.second) latest = std::max(latest, {jobs_.at(entry.maker).serial, entry.maker});
  }
  if (unstarted.second != 0) return unstarted.second;
  job.follows = running.second;
  if (job.follows == 0 || job.kind == Job::Kind::who_has) return job.follows;

  auto room_bytes = max_elements;
  for (const auto& [id, worker] : members_.workers()) {
    room_bytes = std::min(room_bytes, worker.info.memory.limit_bytes.value_or(max_elements) / memory_share_of_steps);
  }
  room_bytes -= job.kept_bytes;
  std::size_t steps = 1;
  for (auto step = jobs_.find(job.follows); step != jobs_.end() && step->second.state == Job::State::running;
       step = jobs_.find(step->second.follows)) {
    room_bytes -= step->second.kept_bytes;
    ++steps;
    if (steps > max_steps_in_flight || (steps > 2 && room_bytes < 0)) return step->first;
  }
  return 0;
}

void GraphJobs::start_job(Job& job) {
  if (job.kind == Job::Kind::who_has) {
    if (own_calls_.contains(job.call)) return complete_call(job.call);
    msg::Holders answer{job.call, {}};
    for (const auto chunk : job.inputs) answer.workers.push_back(*catalogue_.find(chunk)->holder);
    outbox_.reply(job.call, std::move(answer));
    return complete_call(job.call);
  }
  if (job.outputs.empty()) return finish_job(job.id);

  const auto worker_set = runs_.worker_set_for(*job.graph);
  const auto& workers = worker_set.workers;
  auto planned = plan_job(job, worker_set, plans_);
  job.delivers = !planned.deliveries.empty();
  job.uploads = !planned.upload_to.empty();
  if (job.uploads && !members_.clients().contains(client_of(job.source))) {
    fail(Errc::data_lost, "a persisted array is gone, and the client whose values it came from has closed");
  }

  job.retries.new_attempt();
  enter_strand(job);
  const auto& costs = worker_set.block_costs;
  const bool is_timed =
      std::ranges::count(costs, 0) < std::ssize(costs) || (!costs.empty() && job.id % timing_interval == 0);
  for (std::size_t index = 0; index < workers.size(); ++index) {
    auto& plan = planned.plans[index];
    plan.client = client_of(job.call);
    plan.strand = job.place.strand;
    plan.priority = job.priority;
    plan.is_backup = job.kind == Job::Kind::checkpoint;
    plan.is_timed = is_timed;
    plan.announced = job.retries.suspect;
    plan.scratch_bytes = job.retries.scratch_bytes;
    job.retries.set_at_work(workers[index], std::ranges::any_of(plan.part.kernels, [](const Words& kernel) {
                              return is_user_code(kernel);
                            }));
  }
  job.attempt = runs_.start(workers, std::move(planned.plans));
  job.state = Job::State::running;
  job_of_run_[job.attempt.run] = job.id;
  invariants_.note(job.subject(), "job {} started as run {} on {} workers", job.id, job.attempt.run,
                   job.attempt.workers.size());
  for (std::size_t i = 0; i < job.outputs.size(); ++i) {
    const auto output = job.outputs[i];
    if (job.graph->outputs()[output].fate != Fate::fetch) catalogue_.place({job.source, output}, planned.output_at[i]);
  }
  if (!job.delivers && !job.uploads) return;
  outbox_.reply(job.source,
                msg::Placed{job.source, job.attempt.run, std::move(planned.deliveries), std::move(planned.upload_to)});
}

void GraphJobs::enter_strand(Job& job) {
  double cost = 0;
  for (const auto& node : job.graph->nodes()) cost += static_cast<double>(node.cost);
  const auto followed = jobs_.find(job.follows);
  job.place = strands_.enter(client_of(job.call), job.priority, cost,
                             followed != jobs_.end() ? followed->second.place : Strands::Place());
}

void GraphJobs::start_checkpoints(Instant now) {
  for (auto& job : checkpoints_.take_due(now, [this](ClientId client) { return next_own_call(client); })) {
    own_calls_[job.call] = [this, call = job.call](const std::optional<Error>& error) {
      if (error && members_.clients().contains(client_of(call)))
        logging::warning("a checkpoint has failed, so a long loop may not survive a lost worker: {}", error->what());
      checkpoints_.ended(call, !error);
      wake_stalled();
    };
    add_job(std::move(job));
  }
}

void GraphJobs::pass_time(Instant now, bool futures_have_suspects) {
  start_checkpoints(now);
  if (members_.any_stays()) had_workers_at_ = now;
  if (!waiting_.any_stalled() || now - looked_at_stalled_ < stall_check_interval) return;
  looked_at_stalled_ = now;
  const auto since = [now](Instant then) { return std::chrono::floor<std::chrono::milliseconds>(now - then); };
  std::set<RequestId> stranded;
  waiting_.wake_stalled_if([&](JobId id) {
    auto& job = jobs_.at(id);
    if (!job.stalled_since) job.stalled_since = now;
    if (since(std::max(*job.stalled_since, had_workers_at_)) >= worker_timeout_) stranded.insert(job.call);
    if (job.retries.pause.count() == 0 || since(*job.stalled_since) < job.retries.pause) return false;
    const bool futures_first = had_workers_at_ != now || futures_have_suspects;
    if (job.retries.suspect && futures_first && since(*job.stalled_since) < worker_timeout_) return false;
    job.retries.pause = {};
    return true;
  });
  for (const auto call : stranded) {
    fail_call(call, make_error(Errc::unavailable, "the cluster has had no workers for {} ms{}", worker_timeout_.count(),
                               members_.last_departure()));
  }
}

}  // namespace shoal
