#pragma once

#include "core/ir/graph.hpp"

namespace shoal {

// A chunk that another worker will hand over, once, when asked.
struct Remote {
  WorkerId worker = 0;
  std::uint32_t export_index = 0;  // in that worker's plan
};

struct Export {
  NodeId node = 0;
  std::uint32_t priority = 0;  // of the first task that needs it elsewhere
};

struct Keep {
  RequestId graph = 0;
  std::uint32_t output = 0;
  NodeId node = 0;
};

// One worker's part of a run.
//
// A priority is a position in one order of the whole graph, in which every task follows its inputs. Workers start
// their nodes in that order, and a node only ever waits for lower priorities, so the cluster cannot deadlock.
struct Plan {
  RunId run = 0;
  Graph part{};                             // in order of priority, without outputs
  std::vector<std::uint32_t> priorities{};  // of each node
  std::vector<Remote> remotes{};
  std::vector<Export> exports{};  // in order of priority
  std::vector<Keep> keeps{};
  ClientId client = 0;
  bool announced = false;          // the user's functions run one at a time, each after a msg::Announce
  std::int64_t scratch_bytes = 0;  // to reserve with each of them
  bool is_timed = false;           // the worker reports a BlockCost for each of them
  std::uint32_t strand = 0;        // the runs of one client and strand follow each other, and strands take turns
  int priority = 0;                // among the client's runs
  bool is_backup = false;          // what it keeps is not needed soon, and leaves the device
};

// How long one of the user's functions took for one block. core/ir/block_call.hpp makes the keys.
struct BlockCost {
  std::uint64_t function = 0;
  std::uint64_t block = 0;
  std::int64_t size_bytes = 0;  // of the block's inputs and first output
  std::int64_t cost = 0;        // as Node::cost
};

// For BlockCost::size_bytes.
std::int64_t block_bytes(const Graph& graph, NodeId task);

// Throws unless every index in the plan is in range.
void validate(const Plan& plan);

}  // namespace shoal
