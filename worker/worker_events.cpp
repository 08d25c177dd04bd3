#include "core/overloaded.hpp"
#include "worker/worker_state.hpp"

#include <algorithm>

namespace shoal {

WorkerState::WorkerState(WorkerInfo info, WorkerLimits limits)
    : info_(std::move(info)), limits_(limits), growth_(limits.memory_bytes) {}

WorkerInfo WorkerState::info() const {
  auto info = info_;
  info.memory.used_bytes = pool_.used_bytes();
  info.memory.peak_bytes = pool_.peak_bytes();
  info.memory.limit_bytes = limits_.memory_bytes;
  return info;
}

void WorkerState::from_scheduler(Message message) {
  std::visit(
      Overloaded{[&](Plan& plan) { start_run(std::move(plan)); }, [&](msg::Abort& m) { drop_run(m.run); },
                 [&](msg::Release& m) { release(m.chunks); }, [&](msg::Welcome& m) { info_.name = std::move(m.name); },
                 [&](msg::InfoRequest& m) { actions_.emplace_back(Report{msg::Info{m.request, {info()}}}); },
                 [](auto&) {}},
      message);
}

void WorkerState::from_peer(LinkId link, const Message& message) {
  const auto* request = std::get_if<msg::Fetch>(&message);
  const auto* offer = std::get_if<msg::Offer>(&message);
  if (request == nullptr && offer == nullptr) return;
  const auto id = request != nullptr ? request->run : offer->run;
  if (id > latest_run_) {
    early_.emplace(id, std::pair(link, message));
    return;
  }
  auto* run = find_run(id);
  if (offer != nullptr) {
    if (run != nullptr) run->client = link;
  } else if (run == nullptr || !run->accept({link, *request})) {
    actions_.emplace_back(Send{link, msg::Missing{request->transfer}});
  }
}

// Whoever was at the other end fails the runs that needed the link.
void WorkerState::link_lost(LinkId link) {
  std::erase_if(early_, [link](const auto& entry) { return entry.second.first == link; });
}

void WorkerState::slab_added(std::byte* start, std::int64_t size_bytes) {
  slab_asked_ = false;
  start != nullptr ? pool_.add_slab(start, size_bytes) : growth_.refused(size_bytes);
}

void WorkerState::batch_ended(const std::optional<Error>& error) {
  const auto batch = std::move(batches_.front());
  batches_.pop_front();
  auto* run = find_run(batch.run);
  if (run == nullptr) return;
  if (error) return fail_run(batch.run, *error);
  if (std::ranges::any_of(batch.in_use, [](const auto& chunk) { return chunk->state == ChunkState::failed; })) {
    return fail_run(batch.run, {Errc::data_lost, "an input was never finished"});
  }
  for (const auto id : batch.nodes) {
    run->chunk(id)->state = ChunkState::ready;
    run->close(id);
  }
  info_.tasks_run += std::ssize(batch.nodes);
}

void WorkerState::transfer_ended(TransferId id, TransferOutcome outcome) {
  const auto transfer = std::move(transfers_.extract(id).mapped());
  if (transfer.sending) --sends_in_flight_;
  if (outcome == TransferOutcome::lost || outcome == TransferOutcome::cut_off) {
    if (outcome == TransferOutcome::cut_off && on_gpu() && !transfer.with_client) held_back_.push_back(transfer.chunk);
    return fail_run(transfer.run, make_error(Errc::connection_lost, "lost the connection to {} during a transfer",
                                             transfer.with_client ? "the client" : "another worker"));
  }
  // The run has ended at the holder, so an Abort is on its way.
  if (outcome == TransferOutcome::missing) return drop_run(transfer.run);

  if (!transfer.with_client) {
    (transfer.sending ? info_.bytes_sent_to_workers : info_.bytes_received_from_workers) += transfer.chunk->size_bytes;
  }
  auto* run = find_run(transfer.run);
  if (run == nullptr) return;
  if (transfer.sending) return run->exported(transfer.index);
  transfer.chunk->state = ChunkState::ready;
  run->close(transfer.index);
}

void WorkerState::transfer_failed(TransferId id, const Error& error) {
  fail_run(transfers_.at(id).run, error);
  transfer_ended(id, TransferOutcome::missing);
}

void WorkerState::start_run(Plan plan) {
  const auto id = latest_run_ = plan.run;
  growth_.forget_refusal();
  std::vector<ChunkRef> chunks;
  chunks.reserve(plan.part.nodes.size());
  for (const auto& node : plan.part.nodes) {
    if (node.source != Source::stored) {
      chunks.push_back(std::make_shared<Chunk>(node.size_bytes));
    } else if (const auto found = persisted_.find(plan.part.stored[node.item]);
               found != persisted_.end() && found->second->size_bytes == node.size_bytes) {
      chunks.push_back(found->second);
    }
  }
  if (chunks.size() == plan.part.nodes.size()) {
    for (const auto& keep : plan.keeps) persisted_[{keep.graph, keep.output}] = chunks[keep.node];
    runs_.try_emplace(id, std::make_shared<const Plan>(std::move(plan)), std::move(chunks));
  } else {
    actions_.emplace_back(Report{msg::RunFailed{id, {Errc::data_lost, "a persisted chunk is not here"}}});
  }
  while (!early_.empty() && early_.begin()->first <= id) {
    const auto [link, message] = std::move(early_.extract(early_.begin()).mapped());
    from_peer(link, message);
  }
}

void WorkerState::fail_run(RunId id, const Error& error) {
  if (runs_.contains(id)) actions_.emplace_back(Report{msg::RunFailed{id, error}});
  drop_run(id);
}

// What it has persisted stays until the scheduler's Release.
void WorkerState::drop_run(RunId id) {
  auto* run = find_run(id);
  if (run == nullptr) return;
  for (const auto& [link, request] : run->asks) actions_.emplace_back(Send{link, msg::Missing{request.transfer}});
  run->abandon();
  runs_.erase(id);
}

void WorkerState::release(ChunkRange chunks) {
  auto entry = persisted_.lower_bound({chunks.graph, chunks.first});
  while (entry != persisted_.end() && entry->first.graph == chunks.graph &&
         entry->first.output - chunks.first < chunks.count) {
    entry = persisted_.erase(entry);
  }
}

Run* WorkerState::find_run(RunId id) {
  const auto found = runs_.find(id);
  return found != runs_.end() ? &found->second : nullptr;
}

}  // namespace shoal
