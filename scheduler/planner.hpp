#pragma once

#include "comm/messages.hpp"
#include "scheduler/placement.hpp"

namespace shoal {

struct Planned {
  std::vector<Plan> plans;  // by seat, without their run; empty for a worker with nothing to do
  std::vector<msg::Delivery> deliveries;
  std::vector<WorkerId> upload_to;
  std::vector<WorkerId> output_at;  // for each of the graph's outputs
};

// Orders and places a graph, and cuts it into one plan for each worker.
Planned plan_graph(RequestId id, const Graph& graph, const Seating& seating);

}  // namespace shoal
