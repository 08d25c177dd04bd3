#include "tests/client/futures/bridge_functions.hpp"
#include "tests/client/futures/gate.hpp"

namespace shoal::test {
namespace {

MemoryStats memory_of(const Client& client) { return client.info().workers.at(0).memory; }

}  // namespace

TEST_ON_BOTH_DEVICES("values count against a worker's limits, and spill past them") {
  constexpr std::int64_t limit_bytes = 4'000'000;
  const TestCluster on({.device = device,
                        .n_workers = 1,
                        .device_memory_limit = "4MB",
                        .host_memory_limit = device == DeviceKind::cuda ? "4MB" : "1kB"});
  auto values = on.client.map(count_to, std::vector(20, many));
  on.client.wait(values);
  const auto memory = memory_of(on.client);
  CHECK(memory.value_bytes == 20 * many_bytes);
  CHECK(memory.used_bytes + memory.spilled_host_bytes <= limit_bytes);
  CHECK(memory.used_bytes + memory.spilled_host_bytes >= many_bytes);
  CHECK(memory.spilled_disk_bytes >= 20 * many_bytes - limit_bytes);

  CHECK(on.ints(arange(400'000, {.chunks = -1}).sum()) == Ints{400'000LL * 399'999 / 2});
  CHECK(on.client.gather(on.client.map(total, values)) == Ints(20, many_total));
  for (const auto& numbers : on.client.gather(values)) CHECK(total(numbers) == many_total);
  values.clear();
  CHECK(eventually([&] {
    const auto left = memory_of(on.client);
    return left.used_bytes + left.spilled_host_bytes + left.spilled_disk_bytes + left.value_bytes == 0;
  }));
}

TEST_ON_BOTH_DEVICES("one value above the limit is made, sent and read") {
  const TestCluster on(
      {.device = device, .n_workers = 2, .device_memory_limit = "200kB", .host_memory_limit = "200kB"});
  const auto large = on.client.submit(at("worker-0"), count_to, many);
  CHECK(on.client.submit(at("worker-1"), total, large).get() == many_total);
  CHECK(total(large.get()) == many_total);
  CHECK(on.client.submit(array_total, reshape(arange(many, {.chunks = 1000}), {-1, 500}).rechunk(30)).get() ==
        many_total);
  CHECK(on.client.submit(total, on.client.scatter(count_to(many))).get() == many_total);
}

TEST_ON_BOTH_DEVICES("a task gets all that the limit has room for, wherever its argument lay") {
  const TestCluster on({.device = device, .n_workers = 1, .device_memory_limit = "100MB"});
  const auto small = on.client.submit(plus_one, arange(many));
  CHECK(on.client.submit(make_beside, small, 95'000'000).get() == many + 95'000'000);
  CHECK_FAILS(out_of_memory, "no room", on.client.submit(make_beside, small, 99'900'000).get());
}

TEST_ON_BOTH_DEVICES("a task that waits for memory pushes nothing out, and can be cancelled") {
  const TestCluster on({.device = device, .n_workers = 1, .device_memory_limit = "10MB"});
  const auto kept = on.client.persist(arange(many));
  const TempFolder first;
  const auto holding = on.client.submit(hold_until_stopped, first.path(), 6'000'000);
  REQUIRE(eventually([&] { return exists(first.path() / "started"); }));

  const auto other = Client::connect(on.cluster);
  const TempFolder second;
  const auto waiting = other.submit(hold_until_stopped, second.path(), 5'000'000);
  REQUIRE(eventually([&] { return exists(second.path() / "asking"); }));
  CHECK(on.ints(kept.sum()) == Ints{many_total});
  waiting.cancel();
  CHECK(other.submit(sum_of, 1, 2).get() == 3);
  CHECK(!exists(second.path() / "started"));
  CHECK(memory_of(on.client).spilled_host_bytes + memory_of(on.client).spilled_disk_bytes == 0);
  holding.cancel();
  CHECK(eventually([&] { return exists(first.path() / "stopped"); }));
}

TEST_CASE("a map after a map holds a few values at a time") {
  const TestCluster on(DeviceKind::cpu, 2);
  const Gate first(on.client, at("worker-0"));
  const Gate second(on.client, at("worker-1"));
  constexpr int count = 20 * many;
  const auto totals = on.client.map(total, on.client.map(incremented, on.client.map(count_to, std::vector(60, count))));
  first.open();
  second.open();
  CHECK(on.client.gather(totals) == Ints(60, std::int64_t{count} * (count + 1) / 2));
  for (const auto& worker : on.client.info().workers) CHECK(worker.memory.peak_bytes <= 8 * 8LL * count);
}

}  // namespace shoal::test
