#pragma once

#include "comm/messages.hpp"
#include "scheduler/placement.hpp"

namespace shoal {

struct Planned {
  std::vector<Plan> plans;  // by seat, without their run and graph; empty for a worker with nothing to do
  std::vector<msg::Delivery> deliveries;
  std::vector<WorkerId> upload_to;
  std::vector<WorkerId> output_at;  // for each of the graph's outputs
};

// Orders and places a graph, and cuts it into one plan for each of `workers`.
Planned plan_graph(const Graph& graph, std::span<const WorkerId> workers, std::span<const Seat> stored_at);

}  // namespace shoal
