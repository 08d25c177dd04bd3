// usage: shoal_soak [SECONDS [cpu|cuda]]
// Computes without a pause while a worker is killed, or now and then frozen, every few seconds. Fails on a wrong
// result, an error, a call that takes two minutes, or memory that does not stay level.
#include <shoal/shoal.hpp>

#include <atomic>
#include <csignal>
#include <fstream>
#include <iostream>
#include <random>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr shoal::ComputeOptions patiently{.timeout = 120s};

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

// Of this process, which has the scheduler and the client.
std::int64_t resident_mb() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * 4096 / 1'000'000;
}

// Uploads, a pipelined loop with exchanges, more than fits in memory, and a large fetch.
std::vector<double> one_round(const shoal::Client& client, const shoal::Array& kept) {
  auto x = client.start_persist(kept + shoal::from_array(std::vector<double>(1024, 0.5), {1024}, {.chunks = 256}));
  for (int step = 0; step < 4; ++step) x = client.start_persist((x + x.T()) / 3 - x.mean(0));
  const auto large = client.persist(shoal::concat({x, x * 2, x * 3, x * 4, kept * 5, kept * 6}), patiently);
  return client.compute(x + large.sum(0), patiently).to_vector<double>();
}

void soak(std::chrono::seconds duration, shoal::DeviceKind device) {
  const auto cluster = shoal::LocalCluster::start(
      {.device = device, .n_workers = 3, .device_memory_limit = "16MiB", .worker_timeout = 4s});
  const auto client = shoal::Client::connect(cluster);
  const auto kept = client.persist(shoal::RandomState(1).normal(0, 1, {1024, 1024}, {.chunks = 256}),
                                   {.placement = shoal::Placement::contiguous});
  const auto expected = one_round(client, kept);

  std::atomic<int> faults = 0;
  std::jthread saboteur([&](const std::stop_token& stop) {
    for (std::mt19937 random(1); !stop.stop_requested(); std::this_thread::sleep_for(1s + 1ms * (random() % 3000))) {
      const auto workers = client.info().workers;
      if (!workers.empty()) kill(workers[random() % workers.size()].pid, ++faults % 10 == 0 ? SIGSTOP : SIGKILL);
    }
  });
  const auto start = Clock::now();
  std::int64_t rounds = 0;
  std::vector<std::int64_t> resident;
  for (int tenth = 1; tenth <= 10; ++tenth) {
    for (; (Clock::now() - start) * 10 < duration * tenth; ++rounds) {
      require(one_round(client, kept) == expected, "a result is wrong");
    }
    resident.push_back(resident_mb());
    std::cout << rounds << " rounds, " << faults << " faults, " << resident.back() << " MB here\n" << std::flush;
  }
  saboteur = {};

  require(resident.back() <= resident[2] + 64, "the scheduler's or the client's memory grows");
  for (const auto deadline = Clock::now() + 30s;; std::this_thread::sleep_for(10ms)) {
    const auto workers = client.info().workers;
    std::int64_t held = 0;
    for (const auto& worker : workers) held += worker.memory.used_bytes;
    if (workers.size() == 3 && held <= kept.size() * 8) break;
    require(Clock::now() < deadline, "a worker is missing, or holds memory that nothing needs");
  }
  std::cout << "ok\n";
}

}  // namespace

int main(int argc, char** argv) try {
  const bool on_gpu = argc > 2 && std::string_view(argv[2]) == "cuda";
  soak(std::chrono::seconds(argc > 1 ? std::stoi(argv[1]) : 600),
       on_gpu ? shoal::DeviceKind::cuda : shoal::DeviceKind::cpu);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
