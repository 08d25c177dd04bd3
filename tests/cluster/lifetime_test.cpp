#include "tests/support/shell.hpp"
#include "tests/support/test_cluster.hpp"

#include <unistd.h>

#include <csignal>
#include <future>
#include <sstream>
#include <thread>

namespace shoal::test {
namespace {

using namespace std::chrono_literals;

std::future<HostArray> start_endless_work(const TestCluster& on) {
  const auto before = on.total(&WorkerInfo::tasks_run);
  auto pending = std::async(std::launch::async, [&] { return on.client.compute(endless_work()); });
  REQUIRE(eventually([&] { return on.total(&WorkerInfo::tasks_run) > before; }));
  return pending;
}

// The time that the threads of a process have had on a core.
std::int64_t cpu_ns(int pid) {
  std::int64_t total = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/" + std::to_string(pid) + "/task")) {
    std::int64_t ns = 0;
    std::istringstream(read_file(task.path() / "schedstat")) >> ns;
    total += ns;
  }
  return total;
}

}  // namespace

TEST_ON_BOTH_DEVICES("workers are processes of their own, on loopback, that end with the cluster") {
  std::vector<WorkerInfo> workers;
  {
    // They must outlive the thread that started them.
    const auto on = std::async(std::launch::async, [=] { return TestCluster(device, 2); }).get();
    CHECK(on.ints(arange(4).sum()) == Ints{6});
    CHECK(on.cluster.address().starts_with("ucx://127.0.0.1:"));
    workers = on.client.info().workers;
    REQUIRE(workers.size() == 2);
    for (const auto& worker : workers) {
      CHECK(worker.pid != getpid());
      CHECK(worker.device == device);
      CHECK(worker.gpu_uuid.starts_with("GPU-") == (device == DeviceKind::cuda));
      CHECK(worker.address.starts_with("ucx://127.0.0.1:"));
      CHECK(worker.ucx_config.at("NET_DEVICES") == "lo");
    }
  }
  for (const auto& worker : workers) CHECK_FALSE(is_running(worker.pid));
}

TEST_ON_BOTH_DEVICES("a killed worker fails what depended on it, and the rest go on") {
  const TestCluster on(device, 2);
  const auto a = on.client.persist(arange(10, {.chunks = 5}));
  const auto workers = on.client.info().workers;
  auto pending = start_endless_work(on);
  kill(workers[0].pid, SIGKILL);
  CHECK_FAILS(connection_lost, "worker", pending.get());
  REQUIRE(eventually([&] { return on.client.info().workers.size() == 1; }));
  CHECK_FAILS(data_lost, "worker-0", on.ints(a));
  CHECK(on.ints(arange(10, {.chunks = 5}).sum()) == Ints{45});

  kill(workers[1].pid, SIGKILL);
  REQUIRE(eventually([&] { return on.client.info().workers.empty(); }));
  CHECK_FAILS(unavailable, "no workers", on.ints(arange(1)));
}

TEST_CASE("a frozen worker is lost after worker_timeout, and still ends with the cluster") {
  const TestCluster on({.device = DeviceKind::cpu, .n_workers = 1, .worker_timeout = 2s});
  const auto pid = on.client.info().workers[0].pid;
  kill(pid, SIGSTOP);
  CHECK_FAILS(connection_lost, "no answer for 2000 ms", on.client.persist(endless_work()));
  on.cluster.close();
  CHECK_FALSE(is_running(pid));
}

TEST_CASE("no worker outlives a program that is killed") {
  const auto ran = run_shell(R"sh(
    exec 3< <(SHOAL_LOG_LEVEL=info exec shoal bench generate --device cpu --workers 2 --iterations 10000000 2>&1)
    grep -m2 -oP 'joined from .*pid \K\d+' <&3
    kill -KILL $!)sh");
  std::istringstream pids(ran.out);
  int count = 0;
  for (int pid = 0; pids >> pid; ++count) CHECK(eventually([=] { return !is_running(pid); }));
  CHECK(count == 2);
}

TEST_ON_BOTH_DEVICES("an idle cluster uses under 1% of a core") {
  const TestCluster on(device, 2);
  CHECK(on.ints(counting({100}, 10).sum()) == Ints{4950});
  std::vector pids{getpid()};
  for (const auto& worker : on.client.info().workers) pids.push_back(worker.pid);
  const auto total_ns = [&] {
    std::int64_t total = 0;
    for (const auto pid : pids) total += cpu_ns(pid);
    return total;
  };
  const auto before = total_ns();
  if (before == 0) SKIP("the kernel keeps no scheduling statistics");
  std::this_thread::sleep_for(3s);  // the interval measured
  CHECK(total_ns() - before < 30'000'000);
}

}  // namespace shoal::test
