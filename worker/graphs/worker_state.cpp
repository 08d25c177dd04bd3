#include "worker/graphs/worker_state.hpp"

#include "core/base/byte_size.hpp"

#include <algorithm>

namespace shoal {
namespace {

Error never_fits(const Run& run, std::int64_t limit_bytes) {
  const auto [node, size_bytes] = run.largest_task();
  const auto who = run.runs_user_code(node) ? function_name(run.plan()->part.kernels[run.node(node).item]) : "a task";
  const bool is_close = format_bytes(size_bytes) == format_bytes(limit_bytes);
  const auto text = [&](std::int64_t bytes) { return is_close ? fmt::format("{} B", bytes) : format_bytes(bytes); };
  return make_error(Errc::out_of_memory,
                    "{} needs {} for its inputs, its outputs and any scratch, but the memory limit is {}; use smaller "
                    "chunks (it makes a chunk of {})",
                    who, text(size_bytes), text(limit_bytes), format_bytes(run.node(node).size_bytes));
}

}  // namespace

WorkerState::WorkerState(WorkerInfo info, WorkerLimits limits, FindNeeds find_needs)
    : info_(std::move(info)), limits_(limits), find_needs_(find_needs), memory_(limits, [this](MemoryAction action) {
        std::visit([this](auto& chosen) { actions_.emplace_back(std::move(chosen)); }, action);
      }) {}

WorkerInfo WorkerState::info() const {
  auto info = info_;
  info.memory.used_bytes = memory_.pool().used_bytes();
  info.memory.peak_bytes = memory_.pool().peak_bytes();
  info.memory.limit_bytes = limits_.memory_bytes;
  transfers_.add_to(info);
  return info;
}

std::vector<monitor::TasksLeft> WorkerState::tasks_left() const {
  std::vector<monitor::TasksLeft> all;
  all.reserve(runs_.size());
  for (const auto& [id, run] : runs_) all.push_back({id, run.tasks_left()});
  return all;
}

void WorkerState::from_scheduler(Message message) {
  dispatch<FromScheduler>(
      message, [&](Plan& plan) { start_run(std::move(plan)); }, [&](const msg::Abort& abort) { drop_run(abort.run); },
      [&](const msg::Release& release) {
        kept_.release(release.chunks);
        memory_.pool().free_returned();
      },
      [&](const msg::Announce& answer) { batches_.announcement_heard(answer.run); },
      [&](const msg::InfoRequest& question) {
        actions_.emplace_back(TellScheduler{msg::Info{question.request, {info()}}});
      });
}

void WorkerState::from_peer(LinkId link, const Message& message) {
  const auto is_early = [&](RunId id) {
    if (id > latest_run_) early_.emplace(id, std::pair(link, message));
    return id > latest_run_;
  };
  dispatch<FromPeer>(
      message,
      [&](const msg::Offer& offer) {
        if (is_early(offer.run)) return;
        if (auto* run = find_run(offer.run)) run->client = link;
      },
      [&](const msg::Fetch& request) {
        if (is_early(request.run)) return;
        invariants_.note({"run", request.run}, "link {} asks for export {}", link, request.item);
        auto* run = find_run(request.run);
        if (run == nullptr || !run->accept({link, request}))
          actions_.emplace_back(Send{link, msg::Missing{request.transfer}});
      });
}

// Whoever was at the other end fails the runs that needed the link.
void WorkerState::link_lost(LinkId link) {
  std::erase_if(early_, [link](const auto& entry) { return entry.second.first == link; });
}

void WorkerState::batch_ended(Lane lane, const std::optional<Error>& error) {
  const auto batch = batches_.end(lane);
  invariants_.note({"run", batch.run}, "batch {} ends: {}", batch.id, error ? error->what() : "done");
  auto* run = find_run(batch.run);
  if (run == nullptr) return;
  if (std::ranges::any_of(batch.in_use, [](const auto& chunk) { return chunk->state == ChunkState::failed; })) {
    return drop_run(batch.run);
  }
  if (error) return fail_run({batch.run, *error});
  batches_.succeeded(batch);
  for (const auto id : batch.nodes) run->close(id);
  info_.tasks_run += std::ssize(batch.nodes);
}

void WorkerState::block_timed(RunId id, const BlockCost& cost) {
  if (auto* run = find_run(id)) run->block_costs.push_back(cost);
}

void WorkerState::leave_blocked_lanes() {
  const auto is_blocked = [this](const Run& run) { return batches_.is_blocked(run.lane()); };
  displace_runs(is_blocked, {Errc::cancelled, "it waited behind a cancelled function"});
}

void WorkerState::transfer_ended(TransferId id, TransferOutcome outcome, const std::string& cause) {
  if (outcome != TransferOutcome::done && outcome != TransferOutcome::missing) transfer_cut_off(id, cause);
  const auto transfer = transfers_.end(id, outcome == TransferOutcome::done);
  invariants_.note({"run", transfer.run}, "the {} {} {}", transfer.sending ? "send of export" : "fetch of node",
                   transfer.index, outcome == TransferOutcome::done ? "is done" : "has failed");
  // After Missing, the run has ended at the holder, so an Abort is on its way.
  if (outcome != TransferOutcome::done) return drop_run(transfer.run);

  auto* run = find_run(transfer.run);
  if (run == nullptr) return;
  if (transfer.sending) {
    --run->sends_in_flight;
    return run->exported(transfer.index);
  }
  close_node(*run, transfer.index);
}

void WorkerState::close_node(Run& run, NodeId id) {
  if (run.plan()->is_backup) memory_.back_up(*run.chunk(id), run.node(id).source == Source::stored);
  run.close(id);
}

void WorkerState::transfer_cut_off(TransferId id, const std::string& cause) {
  const auto& transfer = transfers_.in_flight().at(id);
  fail_run({transfer.run,
            make_error(Errc::connection_lost, "lost the connection to {} during a transfer{}{}",
                       transfer.with_client ? "the client" : "another worker", cause.empty() ? "" : ": ", cause),
            msg::RetryReason::link});
}

void WorkerState::transfer_failed(TransferId id, const Error& error) {
  fail_run({transfers_.in_flight().at(id).run, error});
}

void WorkerState::start_run(Plan plan) {
  const auto id = latest_run_ = plan.run;
  memory_.forget_refusals();
  std::vector<ChunkRef> chunks;
  chunks.reserve(plan.part.nodes().size());
  for (const auto& node : plan.part.nodes()) {
    if (node.source != Source::stored) {
      chunks.push_back(make_chunk(node.size_bytes));
    } else if (auto* kept = kept_.find(plan.part.stored[node.item]);
               kept != nullptr && kept->size_bytes == node.size_bytes) {
      chunks.emplace_back(kept);
    }
  }
  if (chunks.size() == plan.part.nodes().size()) {
    for (const auto& keep : plan.keeps) kept_.keep({keep.graph, keep.output}, chunks[keep.node]);
    const auto lane = choose_lane(strand_of(plan));
    runs_of_strand_[strand_of(plan)].insert(id);
    std::vector<KernelNeeds> needs;
    needs.reserve(plan.part.kernels.size());
    for (const auto& kernel : plan.part.kernels) needs.push_back(find_needs_(kernel, info_.device));
    invariants_.note({"run", id}, "its plan comes, with {} nodes, and gets lane {}", chunks.size(), lane);
    auto shared = std::make_shared<const Plan>(std::move(plan));
    const auto& run = runs_.try_emplace(id, std::move(shared), std::move(chunks), std::move(needs), lane).first->second;
    if (run.largest_task().size_bytes > limits_.memory_bytes) fail_run({id, never_fits(run, limits_.memory_bytes)});
  } else {
    actions_.emplace_back(TellScheduler{msg::RunFailed{id, {Errc::data_lost, "a persisted chunk is not here"}}});
  }
  while (!early_.empty() && early_.begin()->first <= id) {
    const auto [link, message] = std::move(early_.extract(early_.begin()).mapped());
    from_peer(link, message);
  }
}

// A strand's runs share a lane, so that one can follow another on the device. Otherwise it gets the least used.
Lane WorkerState::choose_lane(Strand strand) const {
  const auto lane_of = [this](const std::set<RunId>& runs) { return runs_.at(*runs.begin()).lane(); };
  if (const auto own = runs_of_strand_.find(strand); own != runs_of_strand_.end()) return lane_of(own->second);
  std::array<std::size_t, kernel_lanes> users{};
  for (const auto& [other, runs] : runs_of_strand_) ++users[lane_of(runs)];
  for (Lane lane = 0; lane < kernel_lanes; ++lane) users[lane] += batches_.count_on(lane);
  return static_cast<Lane>(std::ranges::min_element(users) - users.begin());
}

void WorkerState::fail_run(msg::RunFailed failure) {
  const auto id = failure.run;
  invariants_.note({"run", id}, "it fails: {}", failure.error.what());
  if (runs_.contains(id)) actions_.emplace_back(TellScheduler{std::move(failure)});
  drop_run(id);
}

// What it has persisted stays until the scheduler's Release.
void WorkerState::drop_run(RunId id) {
  auto* run = find_run(id);
  if (run == nullptr) return;
  for (const auto& [link, request] : run->unanswered_asks())
    actions_.emplace_back(Send{link, msg::Missing{request.transfer}});
  invariants_.note(run->subject(), "it ends");
  batches_.drop(*run);
  const auto siblings = runs_of_strand_.find(strand_of(*run->plan()));
  siblings->second.erase(id);
  if (siblings->second.empty()) runs_of_strand_.erase(siblings);
  runs_.erase(id);
}

void WorkerState::displace_runs(const std::function<bool(const Run&)>& which, const Error& cause) {
  std::vector<RunId> chosen;
  for (const auto& [id, run] : runs_) {
    if (which(run)) chosen.push_back(id);
  }
  for (const auto id : chosen) fail_run({id, cause, msg::RetryReason::displaced});
}

Run* WorkerState::find_run(RunId id) {
  const auto found = runs_.find(id);
  return found != runs_.end() ? &found->second : nullptr;
}

}  // namespace shoal
