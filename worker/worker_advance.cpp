#include "core/byte_size.hpp"
#include "worker/worker_state.hpp"

#include <algorithm>
#include <utility>

namespace shoal {
namespace {

// Enough that the device never waits for the next, and few enough that a new run gets its turn soon.
constexpr std::size_t max_batches_in_flight = 3;

// Every event costs a look at each.
constexpr std::size_t max_active_runs = 32;

bool has_reached(const Chunk& chunk, ChunkState state) {
  if (chunk.state == ChunkState::failed) fail(Errc::data_lost, "an input was never finished");
  return chunk.state >= state;
}

}  // namespace

std::vector<Action> WorkerState::advance() {
  // A run that ends frees memory and a place among the active ones, so the rest get another look.
  for (auto before = runs_.size() + 1; runs_.size() < before;) {
    before = runs_.size();
    for (const auto id : active_runs()) {
      auto& run = runs_.at(id);
      try {
        open_nodes(run);
        answer_asks(run);
      } catch (const Error& error) {
        fail_run(id, error);
        continue;
      }
      if (!run.finished()) continue;
      actions_.emplace_back(Report{msg::RunDone{id}});
      drop_run(id);
    }
    start_batches();
  }
  return std::exchange(actions_, {});
}

// Runs begin in order, each once there is room for it beside the worst that the older ones may yet need.
std::vector<RunId> WorkerState::active_runs() {
  std::vector<RunId> active;
  auto room = limits_.memory_bytes - pool_.used_bytes();
  for (auto& [id, run] : runs_) {
    room -= std::min(run.peak_bytes(window_bytes()), limits_.memory_bytes + 1);
    run.active = run.active || active.empty() || (room >= 0 && active.size() < max_active_runs);
    if (!run.active) break;
    active.push_back(id);
  }
  return active;
}

std::int64_t WorkerState::window_bytes() const { return limits_.batch_bytes * (max_batches_in_flight + 1); }

// Runs take turns, a batch at a time.
void WorkerState::start_batches() {
  for (std::size_t passed = 0;
       passed < std::min(runs_.size(), max_active_runs) && batches_.size() < max_batches_in_flight;) {
    auto entry = runs_.upper_bound(last_served_);
    if (entry == runs_.end() || !entry->second.active) entry = runs_.begin();
    last_served_ = entry->first;
    try {
      passed = start_batch(entry->second) ? 0 : passed + 1;
    } catch (const Error& error) {
      fail_run(last_served_, error);
    }
  }
}

void WorkerState::open_nodes(Run& run) {
  // A persisted chunk is waited for if the run that makes it is still going.
  std::erase_if(run.waiting, [&](NodeId id) {
    const bool ready = run.node(id).source == Source::stored && has_reached(*run.chunk(id), ChunkState::ready);
    if (ready) run.close(id);
    return ready;
  });
  while (const auto id = run.next_to_open(window_bytes())) {
    const auto source = run.node(*id).source;
    auto& chunk = *run.chunk(*id);
    if (source != Source::stored && !reserve(run, chunk)) break;
    run.open_next();
    if (source == Source::remote) {
      fetch(run, *id);
    } else if (source == Source::upload) {
      run.unasked_uploads.push_back(*id);
    } else if (source == Source::stored && has_reached(chunk, ChunkState::ready)) {
      run.close(*id);
    } else {
      run.waiting.push_back(*id);
    }
  }
  if (!run.client) return;
  for (const auto id : std::exchange(run.unasked_uploads, {})) fetch(run, id);
}

// Waiting is only ever for work that cannot be waiting for this run's next node. With none of that left, it fails.
bool WorkerState::reserve(Run& run, Chunk& chunk) {
  if (auto extent = pool_.reserve(chunk.size_bytes)) {
    chunk.extent = std::move(*extent);
    return true;
  }
  if (slab_asked_) return false;
  const auto needed = ExtentPool::rounded(chunk.size_bytes);
  // The empty slabs are all too small, so they may give way to one that is not.
  if (!growth_.next_slab(needed, pool_.slab_bytes()) && needed <= limits_.memory_bytes) {
    for (auto* start : pool_.take_empty_slabs()) {
      actions_.emplace_back(FreeSlab{start});
      growth_.forget_refusal();
    }
  }
  if (const auto slab = growth_.next_slab(needed, pool_.slab_bytes())) {
    slab_asked_ = true;
    actions_.emplace_back(AddSlab{*slab});
    return false;
  }
  const bool may_free =
      run.awaits_earlier_work() || !batches_.empty() || sends_in_flight_ > 0 || runs_.begin()->first != run.plan()->run;
  if (may_free && chunk.size_bytes <= limits_.memory_bytes) return false;
  const auto* cause = needed <= limits_.memory_bytes - pool_.used_bytes() ? ", and the rest is in smaller pieces" : "";
  if (growth_.device_is_full()) cause = ", and the device is full";
  fail(Errc::out_of_memory,
       "no room for a chunk of {}: {} of a limit of {} is in use{}; use smaller chunks, or persist less",
       format_bytes(chunk.size_bytes), format_bytes(pool_.used_bytes()), format_bytes(limits_.memory_bytes), cause);
}

void WorkerState::fetch(Run& run, NodeId id) {
  const auto& node = run.node(id);
  const auto transfer = next_transfer_++;
  const bool from_client = node.source == Source::upload;
  FetchChunk action{run.client.value_or(0), {run.plan()->run, node.item, transfer}, run.chunk(id)->bytes()};
  if (on_gpu()) action.request.destination = msg::Destination::gpu_worker;
  if (!from_client) {
    if (on_gpu()) pool_.keep_slab_of(action.into);
    action.holder = run.plan()->remotes[node.item].worker;
    action.request.item = run.plan()->remotes[node.item].export_index;
  }
  transfers_.emplace(transfer, Transfer{run.plan()->run, id, run.chunk(id), false, from_client});
  actions_.emplace_back(action);
}

// UCX knows nothing of streams, so a chunk is sent only once its kernel has finished.
void WorkerState::answer_asks(Run& run) {
  const auto chunk_of = [&](const Run::Ask& ask) -> auto& {
    return run.chunk(run.plan()->exports[ask.request.item].node);
  };
  for (const auto& ask : run.asks) has_reached(*chunk_of(ask), ChunkState::ready);
  std::erase_if(run.asks, [&](const Run::Ask& ask) {
    const auto& chunk = chunk_of(ask);
    if (chunk->state != ChunkState::ready) return false;
    const auto& request = ask.request;
    const bool to_host = is_host(request.destination);
    const auto transfer = next_transfer_++;
    transfers_.emplace(transfer, Transfer{request.run, request.item, chunk, true, is_client(request.destination)});
    ++sends_in_flight_;
    if (on_gpu() && !to_host) pool_.keep_slab_of(chunk->bytes());
    actions_.emplace_back(SendChunk{transfer, ask.link, request.transfer, chunk->bytes(), to_host});
    return true;
  });
}

bool WorkerState::start_batch(Run& run) {
  const auto& part = run.plan()->part;
  const auto number = ++batches_started_;
  Batch batch{run.plan()};
  Started started{run.plan()->run};
  std::int64_t bytes = 0;
  std::erase_if(run.waiting, [&](NodeId id) {
    const auto inputs = part.inputs_of(id);
    const auto launched = [&](NodeId input) { return has_reached(*run.chunk(input), ChunkState::launched); };
    if (bytes >= limits_.batch_bytes || run.node(id).source != Source::task || !std::ranges::all_of(inputs, launched)) {
      return false;
    }
    auto& output = *run.chunk(id);
    output.state = ChunkState::launched;
    output.batch = number;
    const auto first_input = batch.inputs.size();
    for (const auto input : inputs) {
      const auto& chunk = run.chunk(input);
      if (chunk->batch == number) output.wave = std::max(output.wave, chunk->wave + 1);
      batch.inputs.push_back(chunk->bytes());
      started.in_use.push_back(chunk);
    }
    batch.calls.push_back({id, output.wave, output.bytes(), first_input});
    started.nodes.push_back(id);
    started.in_use.push_back(run.chunk(id));
    bytes += std::max(run.weight(id), run.node(id).cost);
    return true;
  });
  if (batch.calls.empty()) return false;
  std::ranges::stable_sort(batch.calls, {},
                           [&](const auto& call) { return std::pair(call.wave, run.node(call.node).item); });
  batches_.push_back(std::move(started));
  actions_.emplace_back(std::move(batch));
  return true;
}

}  // namespace shoal
