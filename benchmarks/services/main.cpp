// Measures what a service asks of a cluster. docs/services.md has the method and the figures.
//
//   service_costs [--small] [chain] [beside] [checkpoints] [steps] [calls] [clients]
#include "functions.hpp"

#include <shoal/shoal.hpp>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/use_future.hpp>

#include <unistd.h>

#include <algorithm>
#include <format>
#include <fstream>
#include <iostream>
#include <set>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

bool is_small = false;

double seconds_of(const std::function<void()>& work) {
  const auto start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void require(bool holds) {
  if (!holds) throw std::runtime_error("a result is wrong");
}

// Of this process, which has the client and the scheduler.
double resident_mb() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return static_cast<double>(pages * getpagesize()) / 1e6;
}

void chain() {
  constexpr int length = 100;
  const auto cluster = shoal::LocalCluster::start({.n_workers = 1});
  const auto client = shoal::Client::connect(cluster);
  const shoal::Shape shape{is_small ? 1000 : 16'000'000};
  auto x = client.to_futures<shoal::DeviceArray>(shoal::zeros(shape, {.chunks = -1}))[0];
  std::vector<double> chained;
  std::vector<double> single;
  constexpr int rounds = 9;
  for (int round = 0; round < rounds; ++round) {
    chained.push_back(seconds_of([&] {
      for (int i = 0; i < length; ++i) x = client.submit(add_ones, x, 1);
      client.wait(std::vector{x});
    }));
    single.push_back(seconds_of([&] { client.wait(std::vector{x = client.submit(add_ones, x, length)}); }));
  }
  require(client.compute((shoal::from_futures(std::vector{x}, shape) == 2 * rounds * length).all()).item<bool>());
  std::cout << std::format(
      "chain: {} tasks take {:.2f} ms, and one task with their kernels {:.2f} ms: {:.1f} µs a task\n", length,
      1e3 * median(chained), 1e3 * median(single), 1e6 * (median(chained) - median(single)) / length);
}

void beside() {
  const auto cluster = shoal::LocalCluster::start({.n_workers = 1});
  const auto client = shoal::Client::connect(cluster);
  const auto small = client.persist(shoal::ones({1000}));
  const auto small_ms = [&] {
    std::vector<double> times(is_small ? 3 : 101);
    for (auto& time : times) {
      std::this_thread::sleep_for(3ms);
      time = 1e3 * seconds_of([&] { require(client.compute(small.sum()).item<double>() == 1000); });
    }
    return median(times);
  };
  const auto beside_heavy_ms = [&](bool is_own) {
    const auto other = shoal::Client::connect(cluster);
    const auto noise = shoal::RandomState(1).normal(0, 1, {std::int64_t{1} << 40});
    boost::asio::cancellation_signal stop;
    auto heavy = (is_own ? client : other)
                     .async_compute(sin(exp(noise)).sum(),
                                    boost::asio::bind_cancellation_slot(stop.slot(), boost::asio::use_future));
    std::this_thread::sleep_for(1s);
    const auto time_ms = small_ms();
    require(heavy.wait_for(0s) == std::future_status::timeout);
    stop.emit(boost::asio::cancellation_type::terminal);
    heavy.wait();
    return time_ms;
  };
  const auto alone_ms = small_ms();
  const auto own_ms = beside_heavy_ms(true);
  std::cout << std::format(
      "beside: a small call takes {:.2f} ms alone, {:.2f} ms beside a heavy call of its own client, "
      "and {:.2f} ms beside another client's\n",
      alone_ms, own_ms, beside_heavy_ms(false));
}

shoal::Array run_loop(const shoal::Client& client, shoal::Array x, int steps) {
  for (int step = 0; step < steps; ++step) x = client.start_persist(x + 1);
  return client.persist(x);
}

void checkpoints() {
  using Loops = std::vector<std::pair<std::int64_t, int>>;
  for (const auto& [side, steps] :
       is_small ? Loops{{16, 1500}} : Loops{{256, 50'000}, {4096, 10'000}, {4096, 50'000}}) {
    std::array<std::vector<double>, 2> times;
    for (int round = 0; round < (is_small ? 2 : 10); ++round) {
      const auto cluster = shoal::LocalCluster::start({.n_workers = 2, .checkpoints = round % 2 == 1});
      const auto client = shoal::Client::connect(cluster);
      auto x = run_loop(client, shoal::zeros({side, side}, {.chunks = side / 4}), 100);
      times[round % 2].push_back(seconds_of([&] { x = run_loop(client, std::exchange(x, {}), steps); }) / steps);
      require(client.compute((x == 100 + steps).all()).item<bool>());
    }
    std::cout << std::format(
        "checkpoints: each of {3} steps over {0} x {0} takes {1:.1f} µs without them, and {2:.1f} µs with them\n", side,
        1e6 * median(times[0]), 1e6 * median(times[1]), steps);
  }
}

// Prints the resident memory after each tenth of the repeats.
void level(const char* name, const std::function<void(const shoal::LocalCluster&, const shoal::Client&)>& repeat) {
  const auto cluster = shoal::LocalCluster::start({.n_workers = 2});
  const auto client = shoal::Client::connect(cluster);
  const int tenth = is_small ? 10 : 100'000;
  std::cout << std::format("{}: MB after each {}:", name, tenth);
  for (int part = 0; part < 10; ++part) {
    for (int i = 0; i < tenth; ++i) repeat(cluster, client);
    std::cout << std::format(" {:.0f}", resident_mb()) << std::flush;
  }
  std::cout << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  std::set<std::string> chosen(argv + 1, argv + argc);
  is_small = chosen.erase("--small") > 0;
  auto x = shoal::zeros({64}, {.chunks = 16});
  const std::map<std::string, std::function<void()>> measures{
      {"chain", chain},
      {"beside", beside},
      {"checkpoints", checkpoints},
      {"steps", [&] { level("steps", [&](const auto&, const auto& client) { x = client.start_persist(x + 1); }); }},
      {"calls",
       [] {
         level("calls", [](const auto&, const shoal::Client& client) {
           require(client.compute(shoal::arange(4).sum()).item<int>() == 6);
         });
       }},
      {"clients", [] {
         level("clients", [](const auto& cluster, const auto&) {
           require(shoal::Client::connect(cluster).compute(shoal::arange(4).sum()).template item<int>() == 6);
         });
       }}};
  for (const auto& name : chosen) {
    if (!measures.contains(name)) throw std::runtime_error("there is no measure " + name);
  }
  for (const auto& [name, measure] : measures) {
    if (chosen.empty() || chosen.contains(name)) measure();
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
