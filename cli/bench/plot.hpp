#pragma once

#include "cli/bench/report.hpp"

namespace shoal::cli {

// An SVG picture: for each workload, the time of every iteration, and the bandwidth of each pair of workers.
std::string as_plot(const BenchReport& report);

}  // namespace shoal::cli
