#pragma once

#include "cli/bench/report.hpp"

namespace shoal::cli {

// Times the user's tasks, verifies their results, and returns a table or JSON. The report gives the workers, and the
// iterations: each is a hundred round trips, and every ten are one more map.
std::string bench_tasks(const Client& client, const BenchReport& report, bool json);

// Gathers a map of as many empty tasks as the problem's size.
Prepared map_tasks(const Client& client, const Problem& problem);
// One empty task's round trip.
Prepared submit_task(const Client& client, const Problem& problem);

}  // namespace shoal::cli
