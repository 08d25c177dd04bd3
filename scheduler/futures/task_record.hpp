// What the scheduler knows of the tasks of futures, and of the workers that run them.
#pragma once

#include "comm/protocol/task_messages.hpp"
#include "core/base/invariants.hpp"

#include <map>
#include <memory>

namespace shoal::tasks {

struct SharedKind {
  Kind kind;
  // How long its function has lately taken for this client. Zero if it has not yet run.
  std::shared_ptr<std::int64_t> pace_ns;
};

struct Task {
  enum class State : std::uint8_t {
    dropped,  // nobody wants its value now, but a lost one may have to be made from it
    waiting,  // for an input
    ready,
    assigned,
    done,
    failed,
  };

  TaskId id = 0;
  ClientId client = 0;
  std::shared_ptr<const SharedKind> shared{};
  // Its recipe, which goes when the value cannot be lost or the client's lineage is full.
  bool has_recipe = true;
  std::string arguments{};
  std::vector<Task*> inputs{};

  State state = State::dropped;
  bool held = true;               // by a handle in the client
  std::uint32_t needed_by = 0;    // dependents that are pending
  std::uint32_t cited_by = 0;     // dependents with a recipe
  std::uint32_t missing = 0;      // at most as many inputs as are not done
  std::vector<TaskId> waiters{};  // some may have stopped waiting
  AttemptId attempt = 0;          // while it is assigned
  int failures = 0;
  int deaths = 0;  // of workers that had it

  // Its place in line: that of the task whose value it may free, or else its own id. Among equals the deeper go first.
  TaskId turn = 0;
  std::uint32_t depth = 0;    // the tasks with stored values in its longest line of inputs, back to an anchor
  bool is_anchor = false;     // its value stays on two workers while recipes cite it, and so needs no recipe itself
  bool serves_array = false;  // it keeps a chunk of an array that the scheduler still knows
  std::unique_ptr<ChunkId> chunk{};  // that it lends or keeps

  Value value{};  // without a holder
  std::vector<WorkerId> holders{};
  std::optional<WorkerId> heir{};         // which is copying it
  std::optional<WorkerId> unreachable{};  // for the last upload
  int misses = 0;                         // failed transfers since the cluster's `misses_since`th loss of a worker
  std::size_t misses_since = 0;
  std::shared_ptr<const Error> error{};

  Subject subject() const { return {"task", id}; }
  const Kind& kind() const { return shared->kind; }
  bool pending() const { return state >= State::waiting && state <= State::assigned; }
  bool stored() const { return value.stored_as != 0; }
  bool wanted() const { return held || needed_by > 0 || (is_anchor && cited_by > 0); }
  bool is_cited() const { return cited_by > 0 || serves_array; }
  bool runs_user_code() const {
    return kind().mode == Mode::call || kind().mode == Mode::run || kind().mode == Mode::load;
  }
  // For one worker in particular, as part of a call that goes to them all.
  bool pinned() const { return kind().mode != Mode::call && kind().mode != Mode::scatter && !kind().workers.empty(); }
  // For messages.
  std::string name() const {
    if (kind().mode == Mode::scatter || kind().mode == Mode::hold) return "scattered data";
    if (chunk) return fmt::format("chunk {} of an array", chunk->output);
    return kind().mode == Mode::load ? "loading " + kind().function.library : kind().function.name;
  }
};

// What a task that lends or keeps a chunk has to tell the scheduler's other side.
struct Crossing {
  enum class Event : std::uint8_t {
    cited,  // the task's recipe depends on the chunk's graph
    uncited,
    needed,  // the chunk must stay
    unneeded,
    sought,  // the task waits to hear where the chunk is
    kept,
    not_kept,
  };

  Event event;
  TaskId task;
  ChunkId chunk;
  WorkerId holder = 0;                   // that keeps it
  std::shared_ptr<const Error> error{};  // why none does
};

// The tasks and values that a worker has.
struct WorkerLoad {
  // One client's tasks at this worker.
  struct Backlog {
    std::size_t count = 0;
    std::int64_t load_ns = 0;
    bool stalled = false;  // it has handed tasks back, and takes no more until it finishes one
  };

  WorkerId id = 0;

  std::map<AttemptId, Task*> stored{};
  std::uint64_t stored_bytes = 0;

  std::map<ClientId, Backlog> backlogs{};  // those with tasks
  std::size_t attempts = 0;                // also those outside the backlogs
  std::int64_t load_ns = 0;
  AttemptId suspect = 0;
  bool isolated = false;  // its suspect has it to itself
};

using WorkerLoads = std::map<WorkerId, WorkerLoad>;

}  // namespace shoal::tasks
