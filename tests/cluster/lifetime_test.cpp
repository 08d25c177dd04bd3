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

TEST_CASE("a frozen worker ends with the cluster") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto pid = on.client.info().workers[0].pid;
  kill(pid, SIGSTOP);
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
