#include "tests/client/futures/bridge_functions.hpp"
#include "tests/client/futures/gate.hpp"
#include "tests/support/killing.hpp"

#include <csignal>

namespace shoal::test {
namespace {

// Three arrays that feed each other, and in which a rounding error would never fade.
struct Loop {
  explicit Loop(const Client& client) {
    for (std::uint64_t seed = 0; auto& field : fields)
      field = client.persist(RandomState(seed++).uniform(0, 1, {8, 8}, {.chunks = 4}));
  }

  void run(const Client& client, int steps) {
    for (int step = 0; step < steps; ++step) {
      const auto old = fields;
      for (std::size_t i = 0; i < 3; ++i) {
        const auto mixed = 0.99 * old[i] + 0.01 * old[(i + 1) % 3].T();
        fields[i] = client.start_persist(3.9 * mixed * (1 - mixed));
      }
    }
  }
  Array all() const { return stack({fields.begin(), fields.end()}); }

  std::array<Array, 3> fields;
};

std::int64_t spilled_bytes(const Client& client) {
  std::int64_t sum = 0;
  for (const auto& worker : client.info().workers)
    sum += worker.memory.spilled_host_bytes + worker.memory.spilled_disk_bytes;
  return sum;
}

}  // namespace

TEST_ON_BOTH_DEVICES("a loop far past the limit on history survives lost workers with the same bits") {
  const TestCluster on(device, 2);
  Loop calm(on.client);
  calm.run(on.client, 2400);
  const auto expected = on.reals(calm.all());

  const auto client = Client::connect(on.cluster);
  Loop troubled(client);
  for (const int steps : {400, 1000, 1000}) {
    troubled.run(client, steps);
    REQUIRE(client.compute(troubled.all().min()).item<double>() > 0);
    kill_worker(client, steps == 400 ? 1 : 0);
  }
  CHECK(client.compute(troubled.all()).to_vector<double>() == expected);
}

TEST_CASE("a worker is killed at step 50,000 of a loop, which goes on") {
  const TestCluster on(DeviceKind::cpu, 2);
  auto x = on.client.persist(arange(4, {.chunks = 2}));
  for (int step = 1; step <= 51'000; ++step) {
    x = step % 64 == 0 ? on.client.persist(flip(x) + 1) : on.client.start_persist(flip(x) + 1);
    if (step == 50'000) kill(on.client.info().workers[0].pid, SIGKILL);
  }
  CHECK(on.ints(x) == Ints{51'000, 51'001, 51'002, 51'003});
}

TEST_ON_BOTH_DEVICES("a checkpoint leaves the device, spares constants, and goes with its array") {
  const TestCluster on(device, 2);
  constexpr std::int64_t size = 1024;
  auto constant = on.client.persist(on.client.persist(ones({64, size}, {.chunks = {32, -1}})) * 2);
  auto x = on.client.persist(zeros({size}, {.chunks = size / 2}));
  for (int step = 0; step < 1500; ++step) x = on.client.persist(x + constant[0]);
  CHECK(eventually([&] { return spilled_bytes(on.client) == 2 * 8 * size; }));
  CHECK(eventually([&] { return on.used_bytes() == 8 * (64 + 1) * size; }));
  x = constant = {};
  CHECK(eventually([&] { return spilled_bytes(on.client) + on.used_bytes() == 0; }));
}

TEST_CASE("a loop that uploads more than the history holds survives a lost worker") {
  const TestCluster on(DeviceKind::cpu, 2);
  const std::vector<std::uint8_t> bytes(40'000'000, 1);
  auto sum = on.client.persist(zeros({2}, {.chunks = 1, .dtype = DType::uint64}));
  for (int step = 0; step < 20; ++step)
    sum = on.client.persist(sum + from_array(bytes, {2, 20'000'000}, {.chunks = {1, -1}}).sum(1));
  kill_worker(on.client, 0);
  CHECK(on.ints(sum) == Ints(2, 400'000'000));
}

TEST_CASE("a chain of futures past the limit on lineage survives a lost worker") {
  const TestCluster on(DeviceKind::cpu, 2);
  constexpr int steps = 70'000;
  auto x = on.client.submit(count_to, 200);
  for (int step = 0; step < steps; ++step) x = on.client.submit(incremented, x);
  on.client.wait(std::vector{x});
  kill_worker(on.client, on.client.info().workers[0].tasks_run > steps / 2 ? 0 : 1);
  CHECK(on.client.submit(total, x).get() == 199 * 100 + 200 * steps);
}

TEST_CASE("a loop between arrays and futures survives a lost worker past the limit on lineage") {
  const TestCluster on(DeviceKind::cpu, 2);
  constexpr int steps = 450;
  auto x = zeros({64, 200}, {.chunks = {1, -1}, .dtype = DType::int64});
  for (int step = 0; step < steps; ++step) {
    x = from_futures(on.client.map(plus_one, on.client.to_futures(x)), x.shape(),
                     {.chunks = x.chunks(), .dtype = x.dtype()});
  }
  REQUIRE(on.ints(x.min()) == Ints{steps});
  kill_worker(on.client, 0);
  CHECK(on.ints(x.sum()) == Ints{64 * 200 * steps});
}

TEST_CASE("an upload that no checkpoint can clear does not cost other arrays their history") {
  const TestCluster on(DeviceKind::cpu, 2);
  const auto parts = on.client.to_futures(from_array(std::vector<std::uint8_t>(300'000'000), {300'000'000}));
  on.client.wait(parts);
  auto x = on.client.persist(arange(4, {.chunks = 2}));
  for (int step = 0; step < 10; ++step) x = on.client.persist(flip(x) + 1);
  kill_worker(on.client, 0);
  CHECK(on.ints(x) == Ints{10, 11, 12, 13});
}

}  // namespace shoal::test
