#pragma once

#include "cli/bench/report.hpp"

namespace shoal::cli {

// Times the user's tasks, verifies their results, and returns a table or JSON. The report gives the workers, and the
// iterations: each is a hundred round trips, and every ten are one more map.
std::string bench_tasks(const Client& client, const BenchReport& report, bool json);

}  // namespace shoal::cli
