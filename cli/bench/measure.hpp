#pragma once

#include "cli/bench/workloads.hpp"
#include "comm/protocol/monitor_messages.hpp"

namespace shoal::cli {

struct Measurement {
  std::string workload{};
  Floor floor = Floor::copy;
  std::string table{};  // describes the input, if that is a table
  double first_ms = 0;  // with compiles, connections and new slabs
  // Of the iterations after the first:
  std::int64_t iterations = 0;
  std::vector<double> times_ms{};
  double min_ms = 0;
  double median_ms = 0;
  double p99_ms = 0;
  std::int64_t moved_bytes = 0;                  // between workers, in each
  std::vector<std::int64_t> tasks_per_worker{};  // in each
  std::vector<double> sample{};                  // of the last result, if the problem is patterned
  std::vector<monitor::Traffic> pairs{};         // in each
};

double time_ms(const std::function<void()>& work);
// By nearest rank.
double percentile(std::vector<double> times, double fraction);

// Times a first iteration and `iterations` more, and verifies the last. Once three of those have taken `limit_ms`
// together, the rest are left out.
Measurement measure(const Client& client, const Workload& workload, const Problem& problem, std::int64_t iterations,
                    double limit_ms, bool progress);

// The median time of a floor's call on a GPU, if there is room for it. This process opens the GPU, so call it when no
// worker is being timed.
std::optional<double> floor_ms(Floor floor, const Problem& problem, const std::string& gpu_uuid);

}  // namespace shoal::cli
