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

std::string as_table(const BenchReport& report);
std::string as_json(const BenchReport& report);

}  // namespace shoal::cli
