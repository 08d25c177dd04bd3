#include "scheduler/scheduler_state.hpp"

#include "core/overloaded.hpp"
#include "scheduler/planner.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace shoal {
namespace {

constexpr RequestId requests_per_client = RequestId{1} << request_counter_bits;

// A run in flight weighs on a worker like this many persisted bytes.
constexpr std::int64_t run_burden = 64 << 20;

ChunkRange all_chunks(RequestId graph) { return {graph, 0, std::numeric_limits<std::uint64_t>::max()}; }

}  // namespace

std::vector<Send> SchedulerState::received(LinkId link, Message message) {
  if (const auto* about_futures = std::get_if<msg::Tasks>(&message)) {
    tasks_.received(link, *about_futures);
  } else if (clients_.contains(link)) {
    from_client(link, std::move(message));
  } else if (is_worker(link)) {
    from_worker(worker_of_.at(link), std::move(message));
  } else if (auto* join = std::get_if<msg::WorkerJoin>(&message)) {
    join_worker(link, std::move(join->info));
  } else if (std::holds_alternative<msg::ClientJoin>(message)) {
    join_client(link);
  }
  advance_retirements();
  return std::exchange(sends_, {});
}

std::vector<Send> SchedulerState::lost(LinkId link, const Error& reason) {
  if (clients_.contains(link)) lose_client(link);
  if (is_worker(link)) lose_worker(worker_of_.at(link), fmt::format("was lost: {}", reason.what()));
  advance_retirements();
  return std::exchange(sends_, {});
}

std::vector<Send> SchedulerState::tick(std::chrono::steady_clock::time_point now) {
  sends_ = tasks_.tick(now);
  advance_retirements();
  return std::exchange(sends_, {});
}

void SchedulerState::join_client(LinkId link) {
  const auto first_request = ++clients_joined_ * requests_per_client;
  clients_[link] = first_request;
  tasks_.client_joined(link, first_request);
  introduce_workers(link);
  send(link, msg::Welcome{.cluster = cluster_, .first_request = first_request});
}

void SchedulerState::join_worker(LinkId link, WorkerInfo info) {
  const auto id = next_worker_++;
  info.name = fmt::format("worker-{}", id);
  broadcast(msg::PeerJoined{id, info.name, info.address});
  introduce_workers(link);
  send(link, msg::Welcome{.cluster = cluster_, .name = info.name});
  send(link, tasks_.worker_joined(id, info.name, link));
  workers_[id] = {link, std::move(info)};
  worker_of_[link] = id;
}

void SchedulerState::from_client(LinkId link, Message message) {
  std::visit(Overloaded{[&](msg::Submit& m) { submit(link, std::move(m)); }, [&](msg::Cancel& m) { cancel(m.request); },
                        [&](msg::Release& m) {
                          deferred_.empty() ? release(m.chunks) : deferred_releases_.push_back(m.chunks);
                        },
                        [&](msg::WhoHas& m) { answer_who_has(link, m); },
                        [&](msg::InfoRequest& m) { start_survey(link, m.request); }, [](auto&) {}},
             message);
}

// A report on a run that has ended is late, and harmless.
void SchedulerState::from_worker(WorkerId worker, Message message) {
  if (const auto* done = std::get_if<msg::RunDone>(&message)) {
    const auto run = runs_.find(done->run);
    if (run == runs_.end()) return;
    run->second.unfinished.erase(worker);
    if (!run->second.unfinished.empty()) return;
    if (!run->second.moves.empty()) return end_handover(done->run, {});
    send(run->second.client, msg::Finished{run->second.request});
    end_run(done->run);
  } else if (const auto* failed = std::get_if<msg::RunFailed>(&message)) {
    if (!runs_.contains(failed->run)) return;
    fail_run(failed->run,
             make_error(failed->error.code(), "{}: {}", workers_.at(worker).info.name, failed->error.what()));
  } else if (std::holds_alternative<msg::Retire>(message)) {
    workers_.at(worker).retiring = true;
    tasks_.worker_retiring(worker);
  } else if (auto* info = std::get_if<msg::Info>(&message)) {
    const auto survey = surveys_.find(info->request);
    if (survey == surveys_.end() || info->workers.size() != 1) return;
    survey->second.silent.erase(worker);
    survey->second.answers[worker] = std::move(info->workers[0]);
    finish_surveys();
  }
}

void SchedulerState::lose_client(LinkId link) {
  tasks_.client_lost(link);
  const auto first = clients_.extract(link).mapped();
  const auto end = first + requests_per_client;
  for (auto run = run_of_.lower_bound(first); run != run_of_.end() && run->first < end;) cancel((run++)->first);
  for (const auto graph : catalogue_.graphs(first, end)) release(all_chunks(graph));
  deferred_.erase(deferred_.lower_bound(first), deferred_.lower_bound(end));
  surveys_.erase(surveys_.lower_bound(first), surveys_.lower_bound(end));
}

void SchedulerState::lose_worker(WorkerId worker, const std::string& how) {
  const auto gone = std::move(workers_.extract(worker).mapped());
  worker_of_.erase(gone.link);
  departed_[worker] = fmt::format("{} (pid {} on {}) {}", gone.info.name, gone.info.pid, gone.info.host, how);
  tasks_.worker_lost(worker, departed_[worker]);
  while (const auto run = run_involving(worker)) fail_run(*run, {Errc::connection_lost, departed_[worker]});
  broadcast(msg::PeerLeft{worker});
  for (auto& [request, survey] : surveys_) {
    survey.silent.erase(worker);
    survey.answers.erase(worker);
  }
  finish_surveys();
}

void SchedulerState::submit(LinkId client, msg::Submit submission) {
  const auto request = submission.request;
  const auto& graph = submission.graph;
  const auto workers = working();
  Planned planned;
  try {
    Seating seating{workers};
    for (const auto worker : workers)
      seating.burden.push_back(catalogue_.bytes_at(worker) + workers_.at(worker).runs * run_burden);
    auto& stored_at = seating.stored_at;
    stored_at.reserve(graph.stored.size());
    for (const auto chunk : graph.stored) {
      const auto worker = holder(chunk);
      if (workers_.at(worker).retiring) {
        deferred_[request] = {client, std::move(submission)};
        return;
      }
      stored_at.push_back(static_cast<Seat>(std::ranges::lower_bound(workers, worker) - workers.begin()));
    }
    if (workers.empty()) {
      fail(Errc::unavailable, "the cluster has no workers{}",
           departed_.empty() ? "" : "; " + departed_.rbegin()->second);
    }
    if (graph.outputs.empty()) return send(client, msg::Finished{request});
    planned = plan_graph(request, graph, seating);
  } catch (const std::exception&) {
    return send(client, msg::Failed{request, current_error(Errc::unavailable)});
  }

  const auto id = run_of_[request] = start_run({request, client}, workers, std::move(planned.plans));
  if (!planned.deliveries.empty() || !planned.upload_to.empty()) {
    send(client, msg::Placed{request, id, std::move(planned.deliveries), std::move(planned.upload_to)});
  }
  catalogue_.add(request, graph, planned.output_at);
}

RunId SchedulerState::start_run(Run run, std::span<const WorkerId> workers, std::vector<Plan> plans) {
  const auto id = next_run_++;
  for (std::size_t i = 0; i < workers.size(); ++i) {
    if (plans[i].part.nodes.empty()) continue;
    plans[i].run = id;
    run.workers.insert(workers[i]);
    ++workers_.at(workers[i]).runs;
    send(workers_.at(workers[i]).link, std::move(plans[i]));
  }
  run.unfinished = run.workers;
  runs_[id] = std::move(run);
  return id;
}

void SchedulerState::end_run(RunId id) {
  const auto run = std::move(runs_.extract(id).mapped());
  run_of_.erase(run.request);
  for (const auto worker : run.workers) {
    if (workers_.contains(worker)) --workers_.at(worker).runs;
  }
  for (const auto worker : run.unfinished) tell(worker, msg::Abort{id});
}

void SchedulerState::fail_run(RunId id, const Error& error) {
  const auto& run = runs_.at(id);
  if (!run.moves.empty()) return end_handover(id, error);
  send(run.client, msg::Failed{run.request, error});
  cancel(run.request);
}

void SchedulerState::cancel(RequestId request) {
  if (const auto found = run_of_.find(request); found != run_of_.end()) end_run(found->second);
  deferred_.erase(request);
  release(all_chunks(request));
}

void SchedulerState::release(ChunkRange chunks) {
  for (const auto worker : catalogue_.release(chunks)) tell(worker, msg::Release{chunks});
}

void SchedulerState::answer_who_has(LinkId client, const msg::WhoHas& question) {
  try {
    msg::Holders answer{question.request, {}};
    const auto& [graph, first, count] = question.chunks;
    for (std::uint64_t i = 0; i < count; ++i) answer.workers.push_back(holder({graph, first + i}));
    send(client, std::move(answer));
  } catch (const Error& error) {
    send(client, msg::Failed{question.request, error});
  }
}

void SchedulerState::start_survey(LinkId client, RequestId request) {
  for (auto& earlier : tasks_.flush()) sends_.push_back(std::move(earlier));
  auto& survey = surveys_[request] = {client};
  for (const auto& [id, worker] : workers_) {
    survey.silent.insert(id);
    send(worker.link, msg::InfoRequest{request});
  }
  finish_surveys();
}

void SchedulerState::finish_surveys() {
  std::erase_if(surveys_, [this](const auto& entry) {
    const auto& [request, survey] = entry;
    if (!survey.silent.empty()) return false;
    msg::Info info{request, {}};
    for (const auto& [worker, answer] : survey.answers) info.workers.push_back(answer);
    send(survey.client, std::move(info));
    return true;
  });
}

std::optional<RunId> SchedulerState::run_involving(WorkerId worker) const {
  for (const auto& [id, run] : runs_) {
    if (run.workers.contains(worker)) return id;
  }
  return {};
}

std::vector<WorkerId> SchedulerState::working() const {
  std::vector<WorkerId> ids;
  for (const auto& [id, worker] : workers_) {
    if (!worker.retiring) ids.push_back(id);
  }
  return ids;
}

WorkerId SchedulerState::holder(ChunkId chunk) const {
  const auto worker = catalogue_.holder(chunk);
  if (!worker) fail(Errc::data_lost, "a persisted array is gone: the client that persisted it has closed");
  if (!workers_.contains(*worker)) fail(Errc::data_lost, "a persisted array is gone: {}", departed_.at(*worker));
  return *worker;
}

void SchedulerState::introduce_workers(LinkId link) {
  for (const auto& [id, worker] : workers_) send(link, msg::PeerJoined{id, worker.info.name, worker.info.address});
}

void SchedulerState::tell(WorkerId worker, Message message) {
  if (const auto found = workers_.find(worker); found != workers_.end()) send(found->second.link, std::move(message));
}

void SchedulerState::broadcast(const Message& message) {
  for (const auto& [id, worker] : workers_) send(worker.link, message);
  for (const auto& [link, first_request] : clients_) send(link, message);
}

}  // namespace shoal
