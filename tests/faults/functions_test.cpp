#include "tests/faults/library/faulty.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/test_cluster.hpp"

#include <csignal>
#include <future>

namespace shoal::test {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// A call whose function has started on a worker, and goes on until it is let through.
struct Held {
  explicit Held(const Client& client, const ComputeOptions& options = {}, int chunk_length = 4)
      : result(std::async(std::launch::async, [=, this] {
          return client.compute(
              map_blocks(faulty::wait_at_gate, {arange(4, {.chunks = chunk_length})}, {}, gate.string()).sum(),
              options);
        })) {
    REQUIRE(eventually([&] { return entries() > 0; }));
  }
  ~Held() { fs::remove(gate); }

  std::size_t entries() const { return read_file(gate.string() + ".entered").size(); }

  int let_through() {
    fs::remove(gate);
    return result.get().item<int>();
  }

  TempFolder folder;
  fs::path gate = folder.write("gate", "");
  std::future<HostArray> result;
};

}  // namespace

TEST_ON_BOTH_DEVICES("a function that kills three workers fails by name, and the cluster lives on") {
  const TestCluster on(device, 2);
  const auto kept = on.client.persist(counting({8}, 1));
  const TempFolder folder;
  const auto tally = (folder.path() / "tally").string();
  CHECK_FAILS(task_failed, "crash_at has killed 3 workers",
              on.ints(map_blocks(faulty::crash_at, {kept}, {}, std::int64_t{5}, tally)));
  CHECK(read_file(tally).size() == 3);
  CHECK(on.ints(map_blocks(faulty::crash_at, {kept}, {}, std::int64_t{-1}, tally).sum()) == Ints{28});
  CHECK(eventually([&] { return on.client.info().workers.size() == 2; }));
}

TEST_ON_BOTH_DEVICES("a task that crashes its worker is blamed, and not the block function beside it") {
  const TestCluster on(device, 1);
  Held held(on.client);
  const auto tally = (held.folder.path() / "tally").string();
  const auto other = Client::connect(on.cluster);
  CHECK_FAILS(task_failed, "crash has killed 3 workers", other.submit(faulty::crash, tally).get());
  CHECK(read_file(tally).size() == 3);
  CHECK(held.let_through() == 6);
}

TEST_CASE("a block function that crashes its worker is blamed, and not the task beside it") {
  const TestCluster on(DeviceKind::cpu, 1);
  const TempFolder folder;
  const auto gate = folder.write("gate", "").string();
  const auto tally = (folder.path() / "tally").string();
  const auto innocent = on.client.submit(faulty::pass_gate, gate);
  REQUIRE(eventually([&] { return read_file(gate + ".entered").size() == 1; }));
  const auto guilty = on.client.start_persist(map_blocks(faulty::crash_at, {arange(1)}, {}, 0, tally));
  REQUIRE(eventually([&] { return read_file(gate + ".entered").size() == 2; }));
  fs::remove(gate);
  CHECK(innocent.get() == 1);
  CHECK_FAILS(task_failed, "crash_at has killed 3 workers", on.ints(guilty));
}

TEST_CASE("a task launches kernels on its worker's GPU, and a failed launch is its error", "[gpu]") {
  require_gpus(1);
  const TestCluster on(DeviceKind::cuda, 1);
  CHECK(on.client.submit(faulty::launch_with, 32).get() == 1);
  CHECK_FAILS(task_failed, "launch_with failed on worker-0", on.client.submit(faulty::launch_with, 2048).get());
  CHECK(on.client.submit(faulty::launch_with, 32).get() == 1);
}

TEST_ON_BOTH_DEVICES("work resumes when the last worker dies in the middle of a function") {
  const TestCluster on(device, 1);
  Held held(on.client);
  kill(on.client.info().workers[0].pid, SIGKILL);
  REQUIRE(eventually([&] { return held.entries() == 2; }));
  CHECK(held.let_through() == 6);
}

TEST_ON_BOTH_DEVICES("a long block function stalls no heartbeat, transfer or other client") {
  const TestCluster on({.device = device, .n_workers = 2, .worker_timeout = 2s});
  Held held(on.client);
  const auto other = Client::connect(on.cluster);
  const auto a = other.persist(counting({400, 400}, 100), {.placement = Placement::contiguous});
  for (const auto until = std::chrono::steady_clock::now() + 3s; std::chrono::steady_clock::now() < until;) {
    REQUIRE(other.compute((a + a.T()).sum()).item<std::int64_t>() == 160'000LL * 159'999);
  }
  CHECK(held.entries() == 1);
  CHECK(held.let_through() == 6);
}

TEST_ON_BOTH_DEVICES("a client that gives up on a long function stays usable") {
  const TestCluster on(device, 1);
  Held held(on.client, {.timeout = 3s}, 1);
  const auto queued_behind = on.client.start_persist(arange(7) + 1);
  CHECK_FAILS(cancelled, "timed out", held.result.get());
  CHECK(on.ints(arange(5).sum()) == Ints{10});
  CHECK(on.ints(queued_behind.sum()) == Ints{28});

  // The functions that had not started never do.
  fs::remove(held.gate);
  CHECK(eventually([&] { return on.used_bytes() == 256; }));
  CHECK(held.entries() == 1);
}

TEST_ON_BOTH_DEVICES("a cluster closes during a function that would never end") {
  const TestCluster on(device, 1);
  const auto pid = on.client.info().workers[0].pid;
  Held held(on.client);
  on.cluster.close();
  CHECK_FALSE(is_running(pid));
  CHECK_FAILS(connection_lost, "lost the scheduler", held.result.get());
}

TEST_ON_BOTH_DEVICES("one client's endless job does not starve another's small one") {
  const TestCluster on({.device = device, .n_workers = 1, .device_memory_limit = "1GiB"});
  auto endless = std::async(std::launch::async, [&] { return on.client.compute(endless_work()); });
  REQUIRE(eventually([&] { return on.total(&WorkerInfo::tasks_run) > 0; }));
  CHECK(Client::connect(on.cluster).compute(arange(5).sum()).item<int>() == 10);
  on.client.close();
  CHECK_FAILS(cancelled, "has been closed", endless.get());
}

TEST_ON_BOTH_DEVICES("scratch stays within the limit, and finds room if there can be any") {
  const TestCluster on({.device = device, .n_workers = 1, .device_memory_limit = "64MiB"});
  const auto a = on.client.persist(arange(6 << 20, {.chunks = 1 << 18}));
  const auto sum_with_scratch = [&](std::int64_t mib) {
    return on.ints(map_blocks(faulty::copy_through_scratch, {a}, {}, mib << 20).sum());
  };
  for (const auto mib : {2, 20, 59}) CHECK(sum_with_scratch(mib) == Ints{(3LL << 20) * ((6 << 20) - 1)});
  CHECK_FAILS(out_of_memory, "use smaller chunks", sum_with_scratch(61));
  CHECK_FAILS(out_of_memory, "limit is 67.1 MB", sum_with_scratch(1 << 30));
  CHECK(on.client.info().workers[0].memory.peak_bytes <= 64 << 20);
}

TEST_ON_BOTH_DEVICES("an attempt that fails for want of scratch writes nothing stale to a file") {
  const TestCluster on({.device = device, .n_workers = 1, .device_memory_limit = "32MiB"});
  const TempFolder folder;
  const auto a = arange(1 << 22, {.chunks = 1 << 15});
  for (std::int64_t quarters = 102; quarters <= 110; ++quarters) {
    on.client.to_npy(map_blocks(faulty::copy_through_scratch, {a}, {}, quarters << 18), folder.path() / "a.npy");
    CHECK(on.ints(count_nonzero(on.client.open_npy(folder.path() / "a.npy", {.chunks = 1 << 15}) != a)) == Ints{0});
  }
}

}  // namespace shoal::test
