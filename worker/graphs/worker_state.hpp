#pragma once

#include "comm/links/transfer.hpp"
#include "comm/protocol/dispatch.hpp"
#include "worker/graphs/batch_queue.hpp"
#include "worker/graphs/transfers.hpp"
#include "worker/memory/kept_chunks.hpp"
#include "worker/memory/loans.hpp"

#include <set>

namespace shoal {

// A worker's logic for graphs. Events change it, and advance() says what to do next. It has no socket, clock, thread or
// device.
class WorkerState {
 public:
  // The messages that it takes. It ignores the others.
  using FromScheduler = MessageSet<Plan, msg::Abort, msg::Release, msg::Announce, msg::InfoRequest>;
  using FromPeer = MessageSet<msg::Fetch, msg::Offer>;

  WorkerState(WorkerInfo info, WorkerLimits limits, FindNeeds find_needs = needs_of_kernel);
  WorkerState(const WorkerState&) = delete;
  WorkerState& operator=(const WorkerState&) = delete;

  void joined(std::string name) { info_.name = std::move(name); }
  void from_scheduler(Message message);
  void from_peer(LinkId link, const Message& message);
  void link_lost(LinkId link);
  // Null if the device has no room.
  void slab_added(std::byte* start, std::int64_t size_bytes) { memory_.slab_added(start, size_bytes); }
  void spill_ended(std::uint64_t id, SpilledCopy copy, const std::optional<Error>& error) {
    memory_.spill_ended(id, std::move(copy), error);
  }
  void load_ended(std::uint64_t id, const std::optional<Error>& error) { memory_.load_ended(id, error); }
  // A function in this batch waits for memory, which is its own until the batch ends.
  void scratch_wanted(Lane lane, std::uint64_t batch, std::int64_t size_bytes) {
    batches_.scratch_wanted(lane, batch, size_bytes);
  }
  // The batches of a lane end in the order in which they were issued.
  void batch_ended(Lane lane, const std::optional<Error>& error);
  // Before the end of the block's batch.
  void block_timed(RunId id, const BlockCost& cost);
  // A while after a call was cancelled. The runs behind a function of its that has not returned start again elsewhere.
  void leave_blocked_lanes();
  void transfer_ended(TransferId id, TransferOutcome outcome, const std::string& cause = {});
  // These fail the transfer's run. Its buffer stays in use until transfer_ended().
  void transfer_cut_off(TransferId id, const std::string& cause = {});
  void transfer_failed(TransferId id, const Error& error);

  // The values of futures share its memory. A change to these is an event.
  Loans& loans() { return loans_; }
  KeptChunks& kept() { return kept_; }
  void share_slab_of(Bytes bytes) { memory_.pool().share_slab_of(bytes); }

  std::vector<Action> advance();
  // Whether advance() stopped early so that the device can begin, and should be called again without an event.
  bool has_more() const { return has_more_; }

  bool has_runs() const { return !runs_.empty(); }
  WorkerInfo info() const;
  std::vector<monitor::TasksLeft> tasks_left() const;

 private:
  using Strand = std::pair<ClientId, std::uint32_t>;
  static Strand strand_of(const Plan& plan) { return {plan.client, plan.strand}; }

  // Events: worker_state.cpp
  void start_run(Plan plan);
  Lane choose_lane(Strand strand) const;
  // Its chunk is ready.
  void close_node(Run& run, NodeId id);
  void fail_run(msg::RunFailed failure);
  void drop_run(RunId id);
  // Makes them start again, at no cost to their attempts.
  void displace_runs(const std::function<bool(const Run&)>& which, const Error& cause);
  Run* find_run(RunId id);

  // Starting work: worker_advance.cpp. Those that take a run throw to end it.
  void choose_active_runs();
  Run::Window window() const;
  void advance_run(RunId id, void (WorkerState::*step)(Run&));
  void open_and_answer(Run& run);
  void open_nodes(Run& run);
  void start_batches();
  void start_batch(Run& run);
  bool is_backing_up(const Run& run) const;

  // Finding memory: worker_memory.cpp
  void answer_loans();
  bool make_room(Run& run, ChunkMemory::Chunks needs);
  bool memory_will_change() const;
  bool displace_younger_run(const Run& oldest);

  // worker_invariants.cpp
  void check_invariants();

  WorkerInfo info_;
  WorkerLimits limits_;
  FindNeeds find_needs_;
  Invariants invariants_;
  std::vector<Action> actions_;
  ChunkMemory memory_;           // before everything that holds a chunk
  bool memory_claimed_ = false;  // in this round, by a run that younger ones must not overtake
  bool links_closing_ = false;
  bool has_more_ = false;
  std::vector<ChunkRef> needs_;
  KeptChunks kept_;
  Loans loans_{memory_, limits_.memory_bytes, [this](AnswerLoan answer) { actions_.emplace_back(std::move(answer)); }};
  std::map<RunId, Run> runs_;
  std::map<Strand, std::set<RunId>> runs_of_strand_;
  std::vector<RunId> active_;    // oldest first
  bool has_priorities_ = false;  // among those
  RunId latest_run_ = 0;
  RunId last_served_ = 0;
  // From peers whose plan came before ours.
  std::multimap<RunId, std::pair<LinkId, Message>> early_;
  BatchQueue batches_{info_.device, limits_, memory_, actions_, invariants_};
  Transfers transfers_{info_.device, memory_.pool(), actions_};
};

}  // namespace shoal
