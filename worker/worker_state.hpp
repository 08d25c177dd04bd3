#pragma once

#include "comm/transfer.hpp"
#include "worker/run.hpp"
#include "worker/slab_growth.hpp"

#include <deque>
#include <unordered_map>

namespace shoal {

struct WorkerLimits {
  std::int64_t memory_bytes;
  std::int64_t batch_bytes;  // read and written by the tasks that start together, or their cost if that is more
};

// A worker's logic. Events change it, and advance() says what to do next. It has no socket, clock, thread or device.
class WorkerState {
 public:
  WorkerState(WorkerInfo info, WorkerLimits limits);

  void from_scheduler(Message message);
  void from_peer(LinkId link, const Message& message);
  void link_lost(LinkId link);
  // Null if the device has no room.
  void slab_added(std::byte* start, std::int64_t size_bytes);
  // Batches end in the order in which they were issued.
  void batch_ended(const std::optional<Error>& error);
  void transfer_ended(TransferId id, TransferOutcome outcome);
  // The shell could not carry the transfer out, and has told its receiver nothing.
  void transfer_failed(TransferId id, const Error& error);

  std::vector<Action> advance();

  WorkerInfo info() const;

 private:
  struct Started {
    RunId run;
    std::vector<NodeId> nodes{};
    std::vector<ChunkRef> in_use{};
  };
  struct Transfer {
    RunId run;
    std::uint32_t index;  // an export, or the node that it fetches
    ChunkRef chunk;
    bool sending;
    bool with_client;
  };

  // Events: worker_events.cpp
  void start_run(Plan plan);
  void fail_run(RunId id, const Error& error);
  void drop_run(RunId id);
  void release(ChunkRange chunks);
  Run* find_run(RunId id);

  // Starting work: worker_advance.cpp. Those that take a run throw to fail it.
  std::vector<RunId> active_runs();
  std::int64_t window_bytes() const;
  void start_batches();
  void open_nodes(Run& run);
  bool reserve(Run& run, Chunk& chunk);
  void fetch(Run& run, NodeId id);
  void answer_asks(Run& run);
  bool start_batch(Run& run);

  // Peers map a GPU worker's slabs through cuda_ipc, and write into them on their own.
  bool on_gpu() const { return info_.device == DeviceKind::cuda; }

  WorkerInfo info_;
  WorkerLimits limits_;
  ExtentPool pool_;  // before everything that holds a chunk
  SlabGrowth growth_;
  bool slab_asked_ = false;
  std::map<ChunkId, ChunkRef> persisted_;
  std::map<RunId, Run> runs_;
  RunId latest_run_ = 0;
  RunId last_served_ = 0;
  // From peers whose plan came before ours.
  std::multimap<RunId, std::pair<LinkId, Message>> early_;
  std::deque<Started> batches_;
  std::uint64_t batches_started_ = 0;
  std::unordered_map<TransferId, Transfer> transfers_;
  TransferId next_transfer_ = 1;
  std::size_t sends_in_flight_ = 0;
  std::vector<ChunkRef> held_back_;  // a worker whose link failed may still write to these
  std::vector<Action> actions_;
};

}  // namespace shoal
