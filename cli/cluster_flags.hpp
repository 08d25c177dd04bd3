#pragma once

#include "cli/command_line.hpp"

#include <shoal/cluster_options.hpp>

// The fields of ClusterOptions as flags. The options must outlive the command line.
namespace shoal::cli {

void add_transport_flags(Command command, ClusterOptions& options);
// Those, and the ones about a single worker's device and memory.
void add_worker_flags(Command command, ClusterOptions& options);
// All of them.
void add_cluster_flags(Command command, ClusterOptions& options);

}  // namespace shoal::cli
