#pragma once

#include "cli/command_line.hpp"

#include <shoal/cluster_options.hpp>

// The fields of ClusterOptions as flags. The options must outlive the command line.
namespace shoal::cli {

void add_transport_flags(Command command, ClusterOptions& options);
// Those, and the ones about a single worker's device and memory.
void add_worker_flags(Command command, ClusterOptions& options);
// Those, and the ones that choose the workers.
void add_cluster_flags(Command command, ClusterOptions& options);
void add_plugin_flag(Command command, ClusterOptions& options);
// That one too.
void add_scheduler_flags(Command command, ClusterOptions& options, std::uint16_t& port);
void add_cluster_file_flag(Command command, std::filesystem::path& file);

}  // namespace shoal::cli
