#include "cli/bench/measure.hpp"

#include "cli/bench/pairs.hpp"
#include "cli/bench/pattern.hpp"
#include "client/monitor/progress_bar.hpp"
#include "client/monitor/traffic.hpp"

#include <algorithm>
#include <cmath>

namespace shoal::cli {

double time_ms(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double percentile(std::vector<double> times, double fraction) {
  std::ranges::sort(times);
  const auto rank = static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(times.size())));
  return times[std::max<std::size_t>(rank, 1) - 1];
}

Measurement measure(const Client& client, const Workload& workload, const Problem& problem, std::int64_t iterations,
                    double limit_ms, bool progress) {
  const auto prepared = workload.prepare(client, problem);
  Evaluated result;
  ProgressBar bar(workload.name, "iterations", terminal_columns(), clock_ns());
  std::int64_t done = 0;
  const auto iterate = [&] {
    if (progress) fmt::print(stderr, "{}", bar.update(done++, iterations + 1, clock_ns()));
    result = {};
    return time_ms([&] { result = prepared.iterate(); });
  };
  Measurement measurement{
      .workload = workload.name, .floor = workload.floor, .table = prepared.table, .first_ms = iterate()};
  const auto before = client.info().workers;
  const auto traffic_before = traffic_between_workers(client);
  std::vector<double> times;
  for (double total_ms = 0; std::ssize(times) < iterations && (times.size() < 3 || total_ms < limit_ms);) {
    total_ms += times.emplace_back(iterate());
  }
  measurement.iterations = iterations = std::ssize(times);
  if (progress) fmt::print(stderr, "{}", bar.finish(done, clock_ns()));
  const auto after = client.info().workers;
  measurement.pairs = pairs_per_iteration(traffic_before, traffic_between_workers(client), iterations);
  if (prepared.collect) result.values = {prepared.collect()};
  prepared.verify(result);
  if (problem.patterned) {
    measurement.sample = result.kept.empty() ? sample(result.values[0]) : sample(client, result.kept[0]);
  }

  measurement.min_ms = percentile(times, 0);
  measurement.median_ms = percentile(times, 0.5);
  measurement.p99_ms = percentile(times, 0.99);
  for (const auto& worker : after) {
    const auto found = std::ranges::find(before, worker.name, &WorkerInfo::name);
    const auto earlier = found != before.end() ? *found : WorkerInfo();
    measurement.moved_bytes += worker.bytes_received_from_workers - earlier.bytes_received_from_workers;
    measurement.tasks_per_worker.push_back((worker.tasks_run - earlier.tasks_run) / iterations);
  }
  measurement.moved_bytes /= iterations;
  measurement.times_ms = std::move(times);
  return measurement;
}

}  // namespace shoal::cli
