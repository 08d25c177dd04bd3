// What must hold of a worker's runs once it has answered its events.
#include "worker/graphs/worker_state.hpp"

#include <algorithm>

namespace shoal {

void WorkerState::check_invariants() {
  struct InFlight {
    std::size_t launched = 0, fetching = 0, sending = 0;
  };
  std::map<RunId, InFlight> in_flight;
  for (const auto& lane : batches_.lanes()) {
    for (const auto& batch : lane) {
      in_flight[batch.run].launched += batch.nodes.size();
      invariants_.require(batch.dropped != runs_.contains(batch.run), {"run", batch.run},
                          "a batch is dropped exactly when its run has ended");
    }
  }
  for (const auto& [id, transfer] : transfers_.in_flight()) {
    ++(transfer.sending ? in_flight[transfer.run].sending : in_flight[transfer.run].fetching);
  }
  std::size_t indexed = 0;
  for (const auto& [strand, ids] : runs_of_strand_) indexed += ids.size();
  invariants_.require(indexed == runs_.size(), {"worker"}, "each run is listed under one strand");
  invariants_.require(memory_.pool().used_bytes() <= limits_.memory_bytes, {"worker"}, "memory is within its limit");
  transfers_.check(invariants_);
  for (const auto& [id, run] : runs_) {
    invariants_.require(run.sends_in_flight == in_flight[id].sending, run.subject(), "a run counts its sends");
    run.check(invariants_, in_flight[id].launched, in_flight[id].fetching);
  }
}

void Transfers::check(Invariants& invariants) const {
  std::int64_t spilled_bytes = 0;
  for (const auto& [id, transfer] : in_flight_) {
    spilled_bytes += transfer.from_spill ? transfer.chunk->size_bytes : 0;
    invariants.require(transfer.from_spill || transfer.chunk->on_device(), {"run", transfer.run},
                       "a chunk keeps its place during its transfer");
  }
  invariants.require(spilled_bytes == spilled_bytes_in_flight_, {"worker"}, "the spilled bytes in flight are counted");
}

void Run::check(Invariants& invariants, std::size_t launched, std::size_t fetching) const {
  const auto require = [&](bool holds, const char* fact) { invariants.require(holds, subject(), fact); };
  std::size_t open_nodes = 0;
  std::int64_t open_bytes = 0;
  for (NodeId id = 0; id < next_node_; ++id) {
    const auto& own = chunks_[id];
    require((own != nullptr) == (uses_left_[id] > 0), "a chunk is held until its last use");
    if (!is_open_[plan_->part.maker_of(id)]) {
      require(!own || own->state == ChunkState::ready, "a closed node's chunk is ready");
    } else if (node(id).source != Source::stored) {
      require(own->pins > 0 && own->on_device(), "an open node keeps its place on the device");
    }
    open_nodes += is_open_[id] ? 1 : 0;
    open_bytes += is_open_[id] ? weight(id) : 0;
  }
  require(open_nodes == open_nodes_ && open_bytes == open_bytes_, "a run counts its open nodes and their bytes");
  require(open_nodes == waiting.size() + unasked_uploads.size() + launched + fetching,
          "each open node is waiting, in a batch or in a transfer");
}

}  // namespace shoal
