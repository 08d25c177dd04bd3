#pragma once

#include "core/base/invariants.hpp"
#include "scheduler/graphs/catalogue.hpp"
#include "scheduler/graphs/retry_state.hpp"
#include "scheduler/graphs/strands.hpp"

#include <memory>

namespace shoal {

// The plans that have gone out under one id.
struct LatestRun {
  RunId run = 0;
  std::set<WorkerId> workers{};
  std::set<WorkerId> unfinished{};
};

// Work for a client's call, through as many attempts as it takes.
struct Job {
  enum class Kind : std::uint8_t {
    compute,     // the call's own graph
    restore,     // an earlier graph, for the chunks of it that have been lost or freed
    who_has,     // nothing, but its inputs must exist
    checkpoint,  // copies of its inputs
  };
  enum class State : std::uint8_t {
    waiting,
    running,
    delivering,  // the workers have finished, and the client is yet to confirm that it has the results
  };

  Kind kind;
  RequestId call;
  RequestId source;  // the request that brought its graph
  std::shared_ptr<const Graph> graph;
  std::uint64_t serial;  // as in the lineage: a job follows those that make its inputs
  JobId id = 0;
  std::vector<std::uint32_t> outputs{};  // of the graph
  std::vector<ChunkId> inputs{};         // they stay until it ends, so that it can start again
  std::int64_t kept_bytes = 0;
  JobId follows = 0;  // the latest of the makers of its inputs, when it was last considered
  State state = State::waiting;
  LatestRun attempt{};  // the latest
  int priority = 0;
  Strands::Place place{};  // while it runs
  std::optional<ChunkId> awaited_import{};
  bool delivers = false;
  bool uploads = false;
  bool was_weighed = false;  // by the Rebalancer
  int moves_left = 0;        // tries at bringing its inputs to their homes before it starts
  RetryState retries{};
  std::optional<std::chrono::steady_clock::time_point> stalled_since{};

  Subject subject() const { return {"call", call}; }

  // Those of its outputs that stay on the workers.
  std::vector<ChunkId> keeps() const {
    std::vector<ChunkId> chunks;
    chunks.reserve(outputs.size());
    for (const auto output : outputs) {
      if (graph->outputs()[output].fate != Fate::fetch) chunks.push_back({source, output});
    }
    return chunks;
  }
};

}  // namespace shoal
