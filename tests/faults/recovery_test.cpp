#include "tests/support/killing.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/test_cluster.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <csignal>
#include <future>
#include <random>

namespace shoal::test {
namespace {

using namespace std::chrono_literals;

constexpr ComputeOptions by_rows{.placement = Placement::contiguous};

std::vector<int> pids(const TestCluster& on) {
  std::vector<int> all;
  for (const auto& worker : on.client.info().workers) all.push_back(worker.pid);
  return all;
}

Array after_steps(const TestCluster& on, int steps) {
  auto x = on.client.persist(arange(4, {.chunks = 2}));
  for (int step = 0; step < steps; ++step) x = on.client.start_persist(flip(x) + 1);
  return on.client.persist(x + 0);
}

}  // namespace

TEST_ON_BOTH_DEVICES("a killed worker is replaced, and its persisted chunks come back with the same bits") {
  const TestCluster on(device, 2);
  auto x = on.client.persist(RandomState(3).normal(0, 1, {5, 7}, {.chunks = 3}), by_rows);
  const auto first = x;
  for (int step = 0; step < 20; ++step) x = on.client.persist(sin(x) * counting({5, 7}, 2) - x.mean(0));
  const auto expected = on.reals(x);

  kill(pids(on)[0], SIGKILL);
  CHECK(on.reals(x) == expected);
  on.client.wait_for_workers(2);
  REQUIRE(eventually([&] { return pids(on).size() == 2; }));
  kill_every_worker(on.client);
  CHECK(on.client.who_has(x).size() == x.chunks()[0].size() * x.chunks()[1].size());
  CHECK(on.reals(x) == expected);
  CHECK(on.reals(first) == on.reals(RandomState(3).normal(0, 1, {5, 7})));
}

TEST_ON_BOTH_DEVICES("a frozen worker is killed after worker_timeout, and costs only time") {
  const TestCluster on({.device = device, .n_workers = 2, .worker_timeout = 3s});
  const auto a = on.client.persist(counting({600, 600}, 150), by_rows);
  const auto frozen = pids(on)[1];
  kill(frozen, SIGSTOP);
  CHECK(on.ints((a + a.T()).sum()) == Ints{360'000LL * 359'999});
  CHECK(eventually([&] { return !is_running(frozen) && pids(on).size() == 2; }));
}

TEST_ON_BOTH_DEVICES("workers that die or freeze in the middle of transfers change no result") {
  const TestCluster on({.device = device, .n_workers = 2, .worker_timeout = 3s});
  const auto length = device == DeviceKind::cuda ? 4000 : 1200;
  const auto source = RandomState(5).normal(0, 1, {length, length}, {.chunks = length / 4});
  const auto expected = on.reals(((source + source.T()) * source).sum(0));
  std::mt19937 random(1);
  for (const auto signal : {SIGKILL, SIGKILL, SIGSTOP, SIGKILL, SIGKILL}) {
    REQUIRE(eventually([&] { return pids(on).size() == 2; }));
    const auto a = on.client.persist(source, by_rows);
    const auto victim = pids(on)[random() % 2];
    const auto sent = on.total(&WorkerInfo::bytes_sent_to_workers);
    std::atomic<bool> recovered = false;
    // Two threads keep transfers in flight at all times.
    const auto exchange = [&] {
      int wrong = 0;
      while (!recovered) wrong += on.reals(((a + a.T()) * a).sum(0)) == expected ? 0 : 1;
      return wrong;
    };
    std::array loops{std::async(std::launch::async, exchange), std::async(std::launch::async, exchange)};
    CHECK(eventually([&] { return on.total(&WorkerInfo::bytes_sent_to_workers) > sent + 40LL * length * length; }));
    kill(victim, signal);
    CHECK(eventually([&] { return !is_running(victim) && std::ranges::count(pids(on), victim) == 0; }));
    recovered = true;
    for (auto& loop : loops) CHECK(loop.get() == 0);
  }
  CHECK(eventually([&] { return on.used_bytes() == 0; }));
}

TEST_ON_BOTH_DEVICES("a cancelled fetch does no harm when that chunk then moves to its fetcher") {
  const TestCluster on(device, 2);
  const auto a = on.client.persist(counting({1000, 1000}, 250), by_rows);
  for (int i = 0; i < 20; ++i) {
    try {
      (void)on.client.persist(a + a.T(), {.timeout = 1ms * (1 + i % 4)});
    } catch (const Error& error) {
      CHECK(error.code() == Errc::cancelled);
    }
    CHECK(on.ints(on.client.persist(a.T(), by_rows).sum(1)[3]) == Ints{499'503'000});
  }
  CHECK(eventually([&] { return on.used_bytes() <= 8'000'000 + 16 * 256; }));
}

TEST_CASE("without workers, a call waits for worker_timeout and no longer") {
  const TestCluster on({.device = DeviceKind::cpu, .n_workers = 1, .worker_timeout = 2s});
  // A worker that is asked to leave is not replaced.
  kill(pids(on)[0], SIGTERM);
  REQUIRE(eventually([&] { return pids(on).empty(); }));
  CHECK_FAILS(unavailable, "no workers for 2000 ms; worker-0", on.ints(arange(1)));
}

TEST_CASE("a loop is recovered within the limit on history, and past it fails only for its dependents") {
  const bool checkpoints = GENERATE(false, true);
  const TestCluster on({.device = DeviceKind::cpu, .n_workers = 2, .checkpoints = checkpoints});
  auto within = after_steps(on, 900);
  kill_every_worker(on.client);
  CHECK(on.ints(within) == Ints{900, 901, 902, 903});

  within = after_steps(on, 2);
  const auto past = after_steps(on, 1100);
  CHECK(on.ints(past) == Ints{1100, 1101, 1102, 1103});
  const auto is_saved = [](const WorkerInfo& worker) { return worker.memory.spilled_disk_bytes > 0; };
  if (checkpoints) REQUIRE(eventually([&] { return std::ranges::all_of(on.client.info().workers, is_saved); }));
  on.ints(within);  // a round trip, after which the scheduler has heard that the checkpoint has ended
  kill_every_worker(on.client);
  CHECK_FAILS(data_lost, checkpoints ? "both copies of its checkpoint" : "past the limit of 1000 steps",
              on.ints(past + within));
  CHECK(on.ints(within) == Ints{2, 3, 4, 5});
}

TEST_CASE("an array whose file has been overwritten is lost with its worker, not read afresh") {
  const TestCluster on(DeviceKind::cpu, 1);
  const TempFolder folder;
  const auto path = folder.path() / "a.npy";
  on.client.to_npy(arange(6), path);
  const auto a = on.client.persist(on.client.open_npy(path, {.chunks = 2}));
  kill_every_worker(on.client);
  CHECK(on.ints(a) == Ints{0, 1, 2, 3, 4, 5});

  on.client.to_npy(a + 10, path);
  kill_every_worker(on.client);
  CHECK_FAILS(data_lost, "has changed since open_npy", on.ints(a));
}

TEST_CASE("fifty clusters, one after another, leave no descriptor or thread behind") {
  const auto count = [](const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); };
  const auto use_a_cluster = [] { CHECK(TestCluster(DeviceKind::cpu, 1).ints(counting({4}, 2).sum()) == Ints{6}); };
  use_a_cluster();
  const auto descriptors = count("/proc/self/fd");
  const auto threads = count("/proc/self/task");
  for (int i = 0; i < 50; ++i) use_a_cluster();
  CHECK(count("/proc/self/fd") <= descriptors);
  CHECK(eventually([&] { return count("/proc/self/task") <= threads; }));
}

}  // namespace shoal::test
