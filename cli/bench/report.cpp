#include "cli/bench/report.hpp"

#include "core/base/byte_size.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace shoal::cli {

namespace {

const char* name_of(Floor floor) {
  constexpr std::array names{"no", "download", "read", "copy", "cuBLAS"};
  return names.at(static_cast<std::size_t>(floor));
}

std::optional<double> floor_of(const BenchReport& report, Floor floor) {
  return report.floors_ms.contains(floor) ? std::optional(report.floors_ms.at(floor)) : std::nullopt;
}

// Empty if nothing has moved.
std::string pairs_table(const std::vector<Measurement>& measurements) {
  constexpr auto row = "{:<14}{:<12}{:<12}{:>10}{:>13}  {}\n";
  std::string text;
  for (const auto& measurement : measurements) {
    for (const auto& pair : measurement.pairs) {
      text += fmt::format(row, measurement.workload, pair.from, pair.to, format_bytes(pair.size_bytes),
                          format_bytes(static_cast<std::int64_t>(pair.bytes_per_second())) + "/s", pair.transports);
    }
  }
  return text.empty() ? ""
                      : "\n" + fmt::format(row, "workload", "from", "to", "moved", "bandwidth", "transports") + text;
}

}  // namespace

std::vector<std::string> inputs_of(const BenchReport& report) {
  std::vector<std::string> inputs;
  for (const auto& row : report.measurements) {
    if (!row.table.empty()) inputs.push_back(row.workload + ": " + row.table);
  }
  if (inputs.size() < report.measurements.size()) {
    const auto& problem = report.problem;
    inputs.push_back(fmt::format("{0}x{0} float64 ({1}) in {2}x{2} chunks", problem.size, format_bytes(problem.bytes()),
                                 problem.chunk_size));
  }
  return inputs;
}

std::string as_table(const BenchReport& report) {
  const auto& [problem, iterations, workers, measurements, floors_ms] = report;
  auto text = fmt::format("{}; up to {} iterations after the first\n", fmt::join(inputs_of(report), "\n"), iterations);
  text += fmt::format("{} worker{} on {}; transports {}\n", workers.size(), workers.size() == 1 ? "" : "s",
                      workers.at(0).device_name, workers.at(0).ucx_config.at("TLS"));
  for (const auto& [floor, ms] : floors_ms) text += fmt::format("{} floor {:.3f} ms\n", name_of(floor), ms);
  text += fmt::format("\n{:<14}{:>10}{:>10}{:>11}{:>10}{}{:>10}  {}\n", "workload", "first ms", "min ms", "median ms",
                      "p99 ms", floors_ms.empty() ? "" : "  x floor", "moved", "tasks per worker");
  for (const auto& row : measurements) {
    const auto floor_ms = floor_of(report, row.floor);
    text += fmt::format(
        "{:<14}{:>10.3f}{:>10.3f}{:>11.3f}{:>10.3f}{}{:>10}  {}\n", row.workload, row.first_ms, row.min_ms,
        row.median_ms, row.p99_ms,
        floor_ms ? fmt::format("{:>9.2f}", row.median_ms / *floor_ms) : std::string(floors_ms.empty() ? 0 : 9, ' '),
        format_bytes(row.moved_bytes), fmt::join(row.tasks_per_worker, " "));
  }
  return text + pairs_table(measurements) + "\nEvery result was verified.\n";
}

std::string as_json(const BenchReport& report) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [&](Floor floor) {
    return report.floors_ms.contains(floor) ? Json(report.floors_ms.at(floor)) : Json();
  };
  auto results = Json::array();
  for (const auto& row : report.measurements) {
    const auto floor_ms = floor_of(report, row.floor);
    results.push_back({{"workload", row.workload},
                       {"first_ms", row.first_ms},
                       {"iterations", row.iterations},
                       {"min_ms", row.min_ms},
                       {"median_ms", row.median_ms},
                       {"p99_ms", row.p99_ms},
                       {"floor_ms", or_null(row.floor)},
                       {"floor_ratio", floor_ms ? Json(row.median_ms / *floor_ms) : Json()},
                       {"moved_bytes", row.moved_bytes},
                       {"tasks_per_worker", row.tasks_per_worker},
                       {"pairs", Json::array()}});
    for (const auto& pair : row.pairs) {
      results.back()["pairs"].push_back({{"from", pair.from},
                                         {"to", pair.to},
                                         {"bytes", pair.size_bytes},
                                         {"bytes_per_second", pair.bytes_per_second()},
                                         {"transports", pair.transports}});
    }
    if (!row.table.empty()) results.back()["table"] = row.table;
    if (report.problem.patterned) results.back()["sample"] = row.sample;
  }
  const auto& worker = report.workers.at(0);
  const Json document{{"version", SHOAL_VERSION},
                      {"size", report.problem.size},
                      {"chunk_size", report.problem.chunk_size},
                      {"second_size", report.problem.second_size},
                      {"iterations", report.iterations},
                      {"workers", report.workers.size()},
                      {"device", to_string(worker.device)},
                      {"device_name", worker.device_name},
                      {"transports", worker.ucx_config.at("TLS")},
                      {"copy_floor_ms", or_null(Floor::copy)},
                      {"cublas_floor_ms", or_null(Floor::matrix_product)},
                      {"results", results}};
  return document.dump(2) + "\n";
}

}  // namespace shoal::cli
