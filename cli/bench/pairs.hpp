// The bandwidth of each pair of workers.
#pragma once

#include "cli/bench/measure.hpp"

namespace shoal::cli {

// What each pair has moved between two readings, divided among this many iterations.
std::vector<watch::Traffic> pairs_per_iteration(const std::vector<watch::Traffic>& before,
                                                std::vector<watch::Traffic> after, std::int64_t iterations);

}  // namespace shoal::cli
