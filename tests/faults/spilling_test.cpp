#include "client/connection.hpp"
#include "cluster/process.hpp"
#include "tests/faults/library/faulty.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/test_cluster.hpp"

#include <sys/resource.h>

#include <future>
#include <random>
#include <sstream>
#include <thread>

namespace shoal::test {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr ComputeOptions by_rows{.placement = Placement::contiguous};

std::int64_t total(const TestCluster& on, std::int64_t MemoryStats::* figure) {
  std::int64_t sum = 0;
  for (const auto& worker : on.client.info().workers) sum += worker.memory.*figure;
  return sum;
}

void check_within_limit(const TestCluster& on) {
  for (const auto& worker : on.client.info().workers) CHECK(worker.memory.peak_bytes <= worker.memory.limit_bytes);
}

// A worker without a local_directory opens its file when it first spills, and keeps it open.
bool has_ever_spilled_to_disk(const TestCluster& on) {
  for (const auto& worker : on.client.info().workers) {
    for (const auto& descriptor : fs::directory_iterator("/proc/" + std::to_string(worker.pid) + "/fd")) {
      std::error_code closed;
      if (contains(fs::read_symlink(descriptor, closed), "shoal-spill")) return true;
    }
  }
  return false;
}

// 64 rows of sums that tell every chunk from every other.
Array fingerprint(const Array& a) { return ((a + a.T()) * a).sum(0)[Slice{0, {}, a.shape()[0] / 64}]; }

// Allocates, sends and frees buffers of varied size.
void churn(const TestCluster& on, std::mt19937& random, int rounds) {
  for (int i = 0; i < rounds; ++i) {
    const auto length = static_cast<std::int64_t>(1 + random() % 200'000);
    const auto a = on.client.persist(ones({2 * length}, {.chunks = length}), by_rows);
    REQUIRE(on.reals((a + flip(a)).sum()) == Reals{4.0 * static_cast<double>(length)});
  }
}

std::int64_t resident_bytes(const TestCluster& on) {
  std::int64_t sum = 0;
  for (const auto& worker : on.client.info().workers) {
    std::int64_t pages = 0;
    std::istringstream(read_file("/proc/" + std::to_string(worker.pid) + "/statm")) >> pages >> pages;
    sum += pages * 4096;
  }
  return sum;
}

// Stops the client's thread, after what has been posted to it so far, until the promise is kept or dropped.
std::promise<void> pause_thread_of(const Client& client) {
  std::promise<void> resume;
  detail::Connection::of(client).session()->mailbox()->post(
      [resumed = resume.get_future().share()](auto&) { resumed.wait(); });
  return resume;
}

}  // namespace

TEST_ON_BOTH_DEVICES("a sum over twenty times the cluster's limit streams through without spilling") {
  const TestCluster on({.device = device, .n_workers = 2, .device_memory_limit = "8MB", .host_memory_limit = 1});
  const auto a = RandomState(1).normal(10, 1, {6400, 6400}, {.chunks = 200});
  CHECK(std::abs(on.reals((a + a.T()).sum())[0] / 6400 / 6400 - 20) < 0.01);
  CHECK_FALSE(has_ever_spilled_to_disk(on));
  check_within_limit(on);
  (void)on.client.persist(a[Slice{0, 600}] + 0);
  CHECK(has_ever_spilled_to_disk(on));
}

TEST_CASE("a quick worker does not fill its memory with a loop's old steps while a slow one catches up") {
  const TestCluster on({.device = DeviceKind::cpu, .n_workers = 2, .device_memory_limit = "8MiB"});
  auto x = on.client.persist(zeros({3 << 15}, {.chunks = 1 << 15}), by_rows);
  for (int step = 0; step < 1000; ++step) x = on.client.start_persist(x + 1 + 0 * sin(sin(x)));
  CHECK(on.reals(x.min()) == Reals{1000});
  CHECK_FALSE(has_ever_spilled_to_disk(on));
}

TEST_CASE("a client whose thread falls behind releases a loop's old steps between the new ones") {
  const TestCluster on({.device = DeviceKind::cpu, .n_workers = 1, .device_memory_limit = "8MiB"});
  const auto onlooker = Client::connect(on.cluster);
  auto x = on.client.persist(zeros({1 << 17}));
  const auto tasks_before = on.total(&WorkerInfo::tasks_run);

  // Few enough for UCX to send them all at once, since the second pause leaves it no turn.
  auto before_steps = pause_thread_of(on.client);
  for (int step = 0; step < 12; ++step) x = on.client.start_persist(x + 1);
  auto after_steps = pause_thread_of(on.client);
  before_steps.set_value();
  REQUIRE(eventually([&] { return onlooker.info().workers[0].tasks_run == tasks_before + 12; }));
  after_steps.set_value();

  CHECK(on.reals(x.min()) == Reals{12});
  CHECK_FALSE(has_ever_spilled_to_disk(on));
}

TEST_ON_BOTH_DEVICES("8192 by 8192 floats in chunks of 1024 sum within 64 MiB") {
  const TestCluster on({.device = device, .n_workers = 1, .device_memory_limit = "64MiB"});
  const auto a = RandomState(1).integers(1, 2, {8192, 8192}, {.chunks = 1024}).astype(DType::float32);
  CHECK(on.client.compute((a + a.T()).sum()).item<double>() == 2.0 * 8192 * 8192);
  check_within_limit(on);
}

TEST_ON_BOTH_DEVICES("an array four times the limit spills to the host and then the disk, and keeps its values") {
  const TempFolder folder;
  const TestCluster on({.device = device,
                        .n_workers = 2,
                        .device_memory_limit = "16MiB",
                        .host_memory_limit = "16MiB",
                        .local_directory = folder.path() / "made on demand"});
  const auto source = RandomState(2).normal(0, 1, {4096, 4096}, {.chunks = 512});
  {
    const auto a = on.client.persist(source, by_rows);
    CHECK(total(on, &MemoryStats::spilled_host_bytes) == 32 << 20);
    CHECK(total(on, &MemoryStats::spilled_disk_bytes) >= 64 << 20);
    CHECK(fs::is_empty(folder.path() / "made on demand"));
    CHECK(on.reals(a.sum()) == on.reals(source.sum()));
    CHECK(on.reals(fingerprint(a)) == on.reals(fingerprint(source)));
    CHECK((on.reals(a) == on.reals(source)));
    CHECK(on.reals(on.client.persist(a * 2).max()) == on.reals(source.max() * 2));
  }
  check_within_limit(on);
  CHECK(eventually([&] {
    return on.used_bytes() + total(on, &MemoryStats::spilled_host_bytes) +
               total(on, &MemoryStats::spilled_disk_bytes) ==
           0;
  }));
}

TEST_ON_BOTH_DEVICES("large partial results are combined a few at a time under a small limit") {
  const TestCluster on({.device = device, .n_workers = 2, .device_memory_limit = "2MB"});
  const TestCluster roomy(device, 1);
  const auto rows = RandomState(1).normal(0, 1, {21, 65'536}, {.chunks = {1, -1}});
  const auto tall = RandomState(2).normal(0, 1, {1024, 180}, {.chunks = {128, -1}});
  for (const auto& result : {rows.sum(0), rows[Slice{0, 7}].max(0), matmul(tall.T(), tall)})
    CHECK((on.reals(result) == roomy.reals(result)));
}

TEST_ON_BOTH_DEVICES("what can never fit is refused, with its size and the limit") {
  const TestCluster on({.device = device, .n_workers = 1, .device_memory_limit = "8MB"});
  CHECK_FAILS(out_of_memory, "needs 16.0 MB", on.client.persist(ones({2'000'000})));
  const auto a = on.client.persist(ones({600'000}));
  CHECK_FAILS(out_of_memory, "the memory limit is 8.0 MB; use smaller chunks", on.client.persist(a + 1));
  CHECK_FAILS(out_of_memory, "does not fit this machine", on.client.compute(ones({1LL << 44})));
  CHECK(on.total(&WorkerInfo::tasks_run) == 1);
}

TEST_ON_BOTH_DEVICES("memory that small chunks have used, and peers have read, can hold a large one") {
  const TestCluster on({.device = device, .n_workers = 2, .device_memory_limit = "200MiB"});
  {
    const auto a = on.client.persist(ones({360 << 17}, {.chunks = 1 << 17}), by_rows);
    CHECK(on.reals((a + flip(a)).sum()) == Reals{720 << 17});
  }
  const auto large = on.client.persist(ones({200 << 17}, {.chunks = 100 << 17}), by_rows);
  CHECK(on.reals(large.sum()) == Reals{200 << 17});
  check_within_limit(on);
}

TEST_CASE("a full disk is a clear error, and loses nothing") {
  const TestCluster on({.device = DeviceKind::cpu, .n_workers = 1, .device_memory_limit = "8MiB"});
  const auto pid = on.client.info().workers[0].pid;
  const rlimit small{12 << 20, RLIM_INFINITY};
  REQUIRE(prlimit(pid, RLIMIT_FSIZE, &small, nullptr) == 0);
  const auto a = on.client.persist(arange(1 << 20, {.chunks = 1 << 16}));
  CHECK_FAILS(out_of_memory, "cannot spill to", on.client.persist(ones({4 << 20}, {.chunks = 1 << 16})));
  CHECK(on.ints(a.sum()) == Ints{(1LL << 19) * ((1 << 20) - 1)});
  CHECK(on.client.info().workers[0].pid == pid);
}

TEST_CASE("a directory that cannot take the spill fails the start, by name") {
  CHECK_FAILS(io, "cannot spill to /dev/null/spill",
              LocalCluster::start({.device = DeviceKind::cpu, .n_workers = 1, .local_directory = "/dev/null/spill"}));
}

TEST_CASE("a disk that stands still holds the work back, and the heartbeats go on") {
  const TempFolder folder;
  const auto gate = folder.write("gate", "");
  setenv("SLOW_DISK_GATE", gate.c_str(), 1);
  setenv("LD_PRELOAD", (shoal_program().parent_path() / "../lib/libshoal_slow_disk.so").c_str(), 1);
  const TestCluster on(
      {.device = DeviceKind::cpu, .n_workers = 1, .device_memory_limit = "8MiB", .worker_timeout = 2s});
  unsetenv("LD_PRELOAD");
  const auto pid = on.client.info().workers[0].pid;
  const auto a = on.client.start_persist(arange(4 << 20, {.chunks = 1 << 16}));
  REQUIRE(eventually([&] { return fs::exists(gate.string() + ".entered"); }));
  std::this_thread::sleep_for(3s);  // longer than worker_timeout
  CHECK(on.total(&WorkerInfo::tasks_run) <= 16);
  fs::remove(gate);
  CHECK(on.ints(a.sum()) == Ints{(2LL << 20) * ((4 << 20) - 1)});
  CHECK(on.client.info().workers[0].pid == pid);
}

TEST_CASE("a CPU worker's memory levels off under a thousand buffers of varied size") {
  const TestCluster on(DeviceKind::cpu, 2);
  std::mt19937 random(1);
  churn(on, random, 250);
  const auto before = resident_bytes(on);
  churn(on, random, 250);
  CHECK(resident_bytes(on) < before + (96 << 20));
}

TEST_CASE("a GPU's memory levels off under a thousand buffers of varied size", "[gpu][whole-gpu]") {
  require_gpus(1);
  const TestCluster on(DeviceKind::cuda, 2);
  std::mt19937 random(1);
  churn(on, random, 250);
  const auto before = faulty::free_gpu_bytes();
  churn(on, random, 250);
  CHECK(faulty::free_gpu_bytes() > before - (96 << 20));
}

TEST_CASE("a GPU that another process has filled means spilling", "[gpu][whole-gpu]") {
  require_gpus(1);
  const TestCluster on(DeviceKind::cuda, 1);
  const auto filled = faulty::fill_gpu(700 << 20);
  const auto source = RandomState(2).normal(0, 1, {16384, 16384}, {.chunks = 2048});
  const auto a = on.client.persist(source);
  CHECK(total(on, &MemoryStats::spilled_host_bytes) > 1 << 30);
  CHECK(on.reals(fingerprint(a)) == on.reals(fingerprint(source)));
  CHECK_FAILS(out_of_memory, "the device is full", on.client.persist(ones({1 << 28}, {.chunks = -1})));
  CHECK(on.reals(a.sum()) == on.reals(source.sum()));
}

}  // namespace shoal::test
