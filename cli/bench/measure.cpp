#include "cli/bench/measure.hpp"

#include "core/log.hpp"
#include "device/device.hpp"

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

Measurement measure(const Client& client, const Workload& workload, const Problem& problem, std::int64_t iterations) {
  const auto prepared = workload.prepare(client, problem);
  Evaluated result;
  const auto iterate = [&] {
    result = {};
    return time_ms([&] { result = prepared.iterate(); });
  };
  Measurement measurement{.workload = workload.name, .first_ms = iterate()};
  const auto before = client.info().workers;
  std::vector<double> times(iterations);
  std::ranges::generate(times, iterate);
  const auto after = client.info().workers;
  prepared.verify(result);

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
  return measurement;
}

std::optional<double> copy_floor_ms(const std::string& gpu_uuid, std::int64_t size_bytes) {
  try {
    const auto device = open_device(DeviceKind::cuda, gpu_uuid);
    auto* from = device->allocate_slab(size_bytes);
    auto* to = device->allocate_slab(size_bytes);
    if (from == nullptr || to == nullptr) fail(Errc::out_of_memory, "the GPU has no room for two such arrays");
    // Real values: a copy of zeros can run faster.
    const Kernel normals = Draw{};
    const Launch fill{&normals,
                      {{.shape = {size_bytes / 8}, .views = {{.strides = {1}, .data = from}, {.strides = {1}}}}}};
    device->run({&fill, 1});

    std::vector<double> times(25);
    std::ranges::generate(times, [&] {
      return time_ms([&] {
        device->copy(to, from, size_bytes);
        device->finish();
      });
    });
    return percentile(times, 0.5);
  } catch (const Error& error) {
    log::warning("cannot measure the copy floor: {}", error.what());
    return {};
  }
}

}  // namespace shoal::cli
