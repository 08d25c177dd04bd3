#pragma once

#include "cli/bench/measure.hpp"

namespace shoal::cli {

struct BenchReport {
  Problem problem{};
  std::int64_t iterations = 100;
  std::vector<WorkerInfo> workers{};
  std::vector<Measurement> measurements{};
  std::map<Floor, double> floors_ms{};  // on a GPU
};

// Describes each table, and then the array if a workload has one.
std::vector<std::string> inputs_of(const BenchReport& report);

std::string as_table(const BenchReport& report);
std::string as_json(const BenchReport& report);

}  // namespace shoal::cli
