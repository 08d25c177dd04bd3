// The workloads that call the numerical library. They have the names, shapes and chunks of dask-cuda's benchmarks.
#pragma once

#include "cli/bench/workloads.hpp"

namespace shoal::cli {

Prepared tall_svd(const Client& client, const Problem& problem);
Prepared column_fft(const Client& client, const Problem& problem);
Prepared col_mask(const Client& client, const Problem& problem);
Prepared col_gather(const Client& client, const Problem& problem);

}  // namespace shoal::cli
