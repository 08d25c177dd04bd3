#include "model_check.hpp"

#include "core/base/byte_size.hpp"
#include "core/base/fail.hpp"
#include "core/os/system.hpp"
#include "planned_call.hpp"

#include <shoal/shoal.hpp>

#include <algorithm>
#include <cmath>

namespace shoal::model {
namespace {

struct Measured {
  double seconds = 0;  // the median
  std::int64_t moved_bytes = 0;
  Array result{};
};

class CpuCluster {
 public:
  explicit CpuCluster(std::int64_t workers)
      : cluster_(LocalCluster::start({.device = DeviceKind::cpu, .n_workers = static_cast<int>(workers)})),
        client_(Client::connect(cluster_)) {}

  const Client& client() const { return client_; }
  std::int64_t memory_bytes() const { return client_.info().workers.at(0).memory.limit_bytes.value_or(INT64_MAX); }

  // Leaves out a first call, which opens connections and allocates memory.
  Measured measure(const std::function<Array()>& call) const {
    constexpr std::size_t least_calls = 3;
    constexpr std::size_t most_calls = 100;
    constexpr double enough_seconds = 1;
    Measured measured{.result = call()};
    const auto moved_before = moved_bytes();
    std::vector<double> times;
    for (double total = 0; times.size() < least_calls || (times.size() < most_calls && total < enough_seconds);) {
      measured.result = {};
      const auto start = std::chrono::steady_clock::now();
      measured.result = call();
      total += times.emplace_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::ranges::sort(times);
    measured.seconds = times[times.size() / 2];
    measured.moved_bytes = (moved_bytes() - moved_before) / std::ssize(times);
    return measured;
  }

  Measured measure(const cli::ScaledProgram& program) const {
    const auto inputs = client_.evaluate(program.inputs, {}).kept;
    auto measured = measure([&] { return client_.persist(program.step(inputs)); });
    program.verify(client_, inputs, std::exchange(measured.result, {}));
    return measured;
  }

 private:
  std::int64_t moved_bytes() const {
    std::int64_t bytes = 0;
    for (const auto& worker : client_.info().workers) bytes += worker.bytes_received_from_workers;
    return bytes;
  }

  LocalCluster cluster_;
  Client client_;
};

// Two workers hold a chunk each. A call keeps the chunks where they are, or swaps them, and runs no task.
Speeds calibrated_links(std::int64_t chunk_elements) {
  const CpuCluster cluster(2);
  const ComputeOptions in_order{.placement = Placement::contiguous};
  const auto seconds = [&](std::int64_t elements, bool swaps) {
    const auto pair = cluster.client().persist(ones({2 * elements}, {.chunks = elements}), in_order);
    const auto first = pair[Slice{.stop = elements}];
    const auto second = pair[Slice{.start = elements}];
    const auto kept = swaps ? concat({second, first}) : concat({first, second});
    const auto measured = cluster.measure([&] { return cluster.client().persist(kept, in_order); });
    if (measured.moved_bytes != (swaps ? 2 * 8 * elements : 0))
      fail(Errc::task_failed, "cannot calibrate: chunks of {} bytes moved {}", 8 * elements, measured.moved_bytes);
    return measured.seconds;
  };
  const auto call = seconds(1, false);
  const auto small = seconds(1, true);
  const auto large = seconds(chunk_elements, true);
  const auto speed = 8 * static_cast<double>(chunk_elements) / std::max(large - small, 1e-6);
  // A CPU worker's limits, from worker/worker.cpp.
  constexpr std::int64_t batch_bytes = 8 << 20;
  return {.workers_per_host = UINT32_MAX,
          .peer_speed = speed,
          .network_speed = speed,
          .transfer_latency = std::max(small - call, 0.0),
          .call_time = call,
          .batch_bytes = batch_bytes,
          .window_bytes = 4 * batch_bytes + (128 << 20)};
}

// With which the model gives the measured time on one worker. There that time is linear in the slowdown.
double slowdown_for(const cli::ScaledProgram& program, double seconds, Speeds speeds) {
  const auto call = plan_call(modelled(program), 1, speeds);
  const auto seconds_at = [&](double slowdown) {
    speeds.slowdown = slowdown;
    return call_seconds(call, &PlannedRun::repeated, speeds);
  };
  const auto fixed = seconds_at(0);
  return std::max(0.0, (seconds - fixed) / (seconds_at(1) - fixed));
}

}  // namespace

void check_against_cpus(cli::Scale scale, const std::vector<std::int64_t>& worker_counts) {
  constexpr std::int64_t least_timed_elements = 1 << 16;
  auto speeds = calibrated_links(std::max(scale.chunk_size * scale.chunk_size, least_timed_elements));
  fmt::print("Calibrated: a call takes {:.0f} µs, and a transfer {:.0f} µs more, at {}/s.\n", speeds.call_time * 1e6,
             speeds.transfer_latency * 1e6, format_bytes(std::llround(speeds.peer_speed)));
  if (std::ranges::max(worker_counts) > usable_cpus())
    fmt::print("Warning: the model gives each worker a core, and this machine has only {}.\n", usable_cpus());

  fmt::print(
      "\n| Program | CPU workers | Moved | Moved, model | Real ms | Model ms | Error "
      "|\n|---|--:|--:|--:|--:|--:|--:|\n");
  std::map<std::string, double> slowdowns;
  {
    const CpuCluster cluster(scale.workers = 1);
    speeds.memory_bytes = cluster.memory_bytes();
    for (const auto& program : cli::scaled_programs(scale)) {
      const auto seconds = cluster.measure(program).seconds;
      slowdowns[program.name] = slowdown_for(program, seconds, speeds);
      fmt::print("| `{}` | 1 | | | {:.2f} | | calibrates |\n", program.name, seconds * 1e3);
    }
  }
  std::vector<double> errors;
  for (const auto workers : worker_counts) {
    const CpuCluster cluster(scale.workers = workers);
    speeds.memory_bytes = cluster.memory_bytes();
    for (const auto& program : cli::scaled_programs(scale)) {
      const auto real = cluster.measure(program);
      speeds.slowdown = slowdowns.at(program.name);
      const auto call = plan_call(modelled(program), static_cast<WorkerIndex>(workers), speeds);
      const auto seconds = call_seconds(call, &PlannedRun::repeated, speeds);
      const auto moved_bytes = predict(call.back().plans, std::vector<double>(workers), speeds).peer_bytes;
      const auto error = 100 * (seconds / real.seconds - 1);
      errors.push_back(std::abs(error));
      fmt::print("| `{}` | {} | {} | {} | {:.2f} | {:.2f} | {:+.0f}% |\n", program.name, workers,
                 format_bytes(real.moved_bytes), format_bytes(std::llround(moved_bytes)), real.seconds * 1e3,
                 seconds * 1e3, error);
      std::fflush(stdout);
    }
  }
  std::ranges::sort(errors);
  fmt::print(
      "\nThe median error is {:.0f}%, and the largest {:.0f}%. A negative error means that the model is too quick.\n",
      errors[errors.size() / 2], errors.back());
}

}  // namespace shoal::model
