#pragma once

#include "worker/graphs/actions.hpp"
#include "worker/graphs/run.hpp"
#include "worker/memory/chunk_memory.hpp"

#include <array>
#include <deque>

namespace shoal {

// Gathers the open tasks whose inputs are there into batches, and keeps each batch's memory until it has ended.
class BatchQueue {
 public:
  struct Started {
    std::uint64_t id;
    RunId run;
    Batch::Stopped stopped;
    std::vector<NodeId> nodes{};
    std::vector<Pin> in_use{};
    bool dropped = false;  // its run has ended
    ChunkRef scratch{};    // reserved with its one function of the user's
    std::int64_t scratch_asked_bytes = 0;
  };
  using FailRun = std::function<void(msg::RunFailed)>;

  BatchQueue(DeviceKind device, const WorkerLimits& limits, ChunkMemory& memory, std::vector<Action>& actions,
             Invariants& invariants)
      : on_gpu_(device == DeviceKind::cuda),
        limits_(limits),
        memory_(memory),
        actions_(actions),
        invariants_(invariants) {}

  // Starts a batch of the run's kernels and its tasks that use files, as far as its lanes have room. Throws to end it.
  void start(Run& run);
  // Takes the oldest batch off the lane.
  Started end(Lane lane);
  // Tells the scheduler, if the batch had the announced function.
  void succeeded(const Started& batch);
  void announcement_heard(RunId run);
  // Stops the batches of a run that has ended.
  void drop(const Run& run);

  void scratch_wanted(Lane lane, std::uint64_t batch, std::int64_t size_bytes);
  // Returns false while a function still waits. `fail_run` must call drop().
  bool answer_scratch(const FailRun& fail_run);

  std::uint64_t started_count() const { return started_count_; }
  bool empty() const;
  bool is_idle(Lane lane) const { return lanes_[lane].empty(); }
  bool has_batch_of(const Run& run) const;
  // These two are about a kernel lane together with its file lanes.
  std::size_t count_on(Lane lane) const;
  // Whether later work would wait behind the batches of runs that have ended.
  bool is_blocked(Lane lane) const;
  const std::array<std::deque<Started>, max_lanes>& lanes() const { return lanes_; }

 private:
  struct Draft {
    Batch batch;
    Started started;
  };
  struct ScratchWanted {
    Lane lane;
    std::uint64_t batch;
    ChunkRef chunk;
  };
  struct Announcement {
    RunId run;
    NodeId node;
    bool heard = false;
  };

  void start_kernels(Run& run);
  void start_file_tasks(Run& run);
  bool can_launch(const Run& run, NodeId id, Lane lane) const;
  bool announce(const Run& run, NodeId id);
  Draft draft(const Run& run, Lane lane) const;
  static void add_task(Draft& draft, const Run& run, NodeId id);
  void issue(Draft draft, const Run& run);
  bool answer(const ScratchWanted& wanted, const FailRun& fail_run);

  bool on_gpu_;
  WorkerLimits limits_;
  ChunkMemory& memory_;
  std::vector<Action>& actions_;
  Invariants& invariants_;
  std::array<std::deque<Started>, max_lanes> lanes_;
  std::uint64_t started_count_ = 0;
  std::vector<ScratchWanted> scratch_wanted_;
  std::optional<Announcement> announcement_;
};

}  // namespace shoal
