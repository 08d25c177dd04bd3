// Heat spreading over an insulated plate, by the user's own kernel, on one worker and on two. Each result is checked
// against the same steps in plain C++.
#include "step.hpp"

#include <shoal/shoal.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>

namespace {

constexpr std::int64_t side = 512;
constexpr int steps = 1000;
constexpr int steps_per_report = 200;
constexpr double rate = 0.2;

using Plate = std::vector<double>;

Plate hot_spots() {
  Plate plate(side * side);
  for (std::size_t i = 0; i < plate.size(); i += 1013) plate[i] = 1000;
  return plate;
}

Plate serial_steps(Plate plate) {
  Plate next(plate.size());
  const auto at = [&](std::int64_t row, std::int64_t column) {
    return plate[std::clamp<std::int64_t>(row, 0, side - 1) * side + std::clamp<std::int64_t>(column, 0, side - 1)];
  };
  for (int step = 0; step < steps; ++step, plate.swap(next)) {
    for (std::int64_t i = 0; i < side; ++i) {
      for (std::int64_t j = 0; j < side; ++j) {
        next[i * side + j] =
            at(i, j) + rate * (at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1) - 4 * at(i, j));
      }
    }
  }
  return plate;
}

Plate cluster_steps(const Plate& start, int workers) {
  const auto cluster = shoal::LocalCluster::start({.n_workers = workers});
  const auto client = shoal::Client::connect(cluster);
  // Each worker gets a band of the plate, and keeps it. Only the rows between the bands travel.
  auto plate = client.persist(shoal::from_array(start, {side, side}, {.chunks = side / 2}),
                              {.placement = shoal::Placement::contiguous});

  for (int done = steps_per_report; done <= steps; done += steps_per_report) {
    const auto began = std::chrono::steady_clock::now();
    // No step waits for the one before.
    for (int i = 0; i < steps_per_report; ++i) {
      plate = client.start_persist(
          shoal::map_blocks(heat_step, {plate}, {.depth = 1, .boundary = shoal::Boundary::nearest}, rate));
    }
    const auto hottest = client.compute(plate.max()).item<double>();
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;

    std::int64_t peak_bytes = 0;
    for (const auto& worker : client.info().workers) peak_bytes += worker.memory.peak_bytes;
    std::cout << workers << " worker(s), step " << done << ": hottest " << hottest << ", "
              << took.count() / steps_per_report << " ms a step, peak memory " << peak_bytes / 1024 << " KiB\n";
  }
  return client.compute(plate).to_vector<double>();
}

}  // namespace

int main() try {
  const auto start = hot_spots();
  const auto expected = serial_steps(start);
  const auto close = [](double a, double b) { return std::abs(a - b) < 1e-10; };
  for (const int workers : {1, 2}) {
    if (!std::ranges::equal(cluster_steps(start, workers), expected, close)) {
      throw std::runtime_error("the plate differs from the serial run's");
    }
  }
  std::cout << "Both match the serial run.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
