// The workloads on frames. They have the names, columns and default sizes of dask-cuda's benchmarks.
#pragma once

#include "cli/bench/workloads.hpp"

namespace shoal::cli {

Prepared merge_tables(const Client& client, const Problem& problem);
Prepared group_table(const Client& client, const Problem& problem);
Prepared shuffle_table(const Client& client, const Problem& problem);

}  // namespace shoal::cli
