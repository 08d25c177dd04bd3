// Times a + a.T on an embedded cluster from async C++, and checks the result.
#include <shoal/shoal.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_future.hpp>

#include <algorithm>
#include <chrono>
#include <iostream>

namespace {

namespace asio = boost::asio;

constexpr std::int64_t n = 4000;
constexpr int iterations = 100;

void check(std::span<const double> a, std::span<const double> result) {
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) {
      if (result[i * n + j] != a[i * n + j] + a[j * n + i]) throw std::runtime_error("the result is wrong");
    }
  }
  std::cout << "Every element of the result is right.\n";
}

asio::awaitable<void> run() {
  const auto cluster = co_await shoal::LocalCluster::async_start();
  const auto client = co_await shoal::Client::async_connect(cluster);
  const auto workers = (co_await client.async_info()).workers;
  if (workers[0].device == shoal::DeviceKind::cpu) std::cout << "No GPU was found, so the workers run on CPUs.\n";
  for (const auto& worker : workers) std::cout << worker.name << ": " << worker.device_name << '\n';

  const auto a = shoal::RandomState(42).normal(10, 1, {n, n}, {.chunks = {1000, 1000}});
  shoal::Array result;
  std::vector<double> times_ms;
  for (int i = 0; i < iterations; ++i) {
    result = {};
    const auto start = std::chrono::steady_clock::now();
    result = co_await client.async_persist(a + a.T());
    times_ms.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::cout << iterations << " iterations of a + a.T on " << a.shape() << ": the first took " << times_ms[0] << " ms";
  std::ranges::sort(times_ms);
  std::cout << ", the median " << times_ms[iterations / 2] << " ms\n";

  const auto input = co_await client.async_compute(a);
  const auto output = co_await client.async_compute(result);
  check(input.values<double>(), output.values<double>());
  co_await cluster.async_close();
}

}  // namespace

int main() try {
  asio::io_context io;
  auto done = asio::co_spawn(io, run(), asio::use_future);
  io.run();
  done.get();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
