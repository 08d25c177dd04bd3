#pragma once

#include "core/graph.hpp"

namespace shoal {

// The nodes that the outputs need, each after its inputs, in an order that keeps few chunks alive: a task follows as
// soon as its inputs are there, and a new source is opened only when nothing else can run.
std::vector<NodeId> depth_first_order(const Graph& graph);

}  // namespace shoal
