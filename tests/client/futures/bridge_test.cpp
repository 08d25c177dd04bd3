#include "tests/client/futures/bridge_functions.hpp"
#include "tests/client/futures/gate.hpp"
#include "tests/support/killing.hpp"

#include <deque>
#include <numeric>

namespace shoal::test {
namespace {

using namespace std::chrono_literals;

Ints from(std::int64_t first, std::size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

// Rows of `width` numbers that count on from row to row.
Array rows_from_tasks(const Client& client, std::int64_t rows, std::int64_t width) {
  std::vector<Future<HostArray>> tiles(rows);
  for (std::int64_t row = 0; row < rows; ++row) tiles[row] = client.submit(make_tile, row * width, Shape{1, width});
  return from_futures(tiles, {rows, width}, {.chunks = {1, width}, .dtype = DType::int64});
}

}  // namespace

TEST_CASE("a future stands for any part of an argument") {
  const TestCluster on(DeviceKind::cpu, 2);
  const auto& client = on.client;
  const auto numbers = client.map(sum_of, std::vector{1, 2, 3}, std::vector{10, 20, 30});
  CHECK(client.submit(add_up, numbers).get() == 66);
  CHECK(client.submit(add_up, std::deque(numbers.begin(), numbers.end() - 1)).get() == 33);
  CHECK(client.submit(add_up, std::vector<Future<int>>()).get() == 0);
  CHECK(client.gather(client.map(add_up, std::vector(2, numbers))) == std::vector{66, 66});
  CHECK(client.run(add_up, numbers).at("worker-1") == 66);

  const std::map<std::string, std::pair<Future<int>, int>> entries{{"a", {numbers[0], 1}}, {"b", {numbers[1], 2}}};
  const std::array both{numbers[2], numbers[0]};
  CHECK(client.submit(describe, entries, numbers[2], both).get() == "a12b24 33 22");
  CHECK(client.submit(describe, entries, std::optional<Future<int>>(), both).get() == "a12b24 -1 22");

  const Order<Future<int>> order{"tea ", numbers[0], numbers};
  CHECK(client.submit(order_total, order).get() == "tea 77");
  CHECK(client.submit(open_order_total, order).get() == "tea 77");

  CHECK(client.submit(count_numbers, client.map(count_to, std::vector{many, 0, 3, many})).get() == 2 * many + 3);
  CHECK(client.submit(count_ended, client.map(churn, std::vector(3, 0), std::vector(3, 0))).get() == 3);
  CHECK_FAILS(task_failed, "no tea",
              client.submit(add_up, std::vector{numbers[0], client.submit(refuse, "no tea")}).get());
  CHECK_FAILS(invalid_argument, "empty handle", client.submit(add_up, std::vector<Future<int>>(1)));
  CHECK_FAILS(invalid_argument, "part of a task's argument", client.scatter(numbers));
}

TEST_ON_BOTH_DEVICES("a task sees an array whole, however it is cut") {
  const TestCluster on(device, 2);
  const std::vector<std::pair<Shape, Chunks>> cases{{{}, {}},
                                                    {{0, 3}, 2},
                                                    {{5, 7}, 2},
                                                    {{3, 5}, std::vector<Shape>{{0, 3, 0}, {5}}},
                                                    {{1500, 1500}, 400},
                                                    {{2, 3, 600'000}, {1, 1, 250'000}},
                                                    {{2, 1'500'000}, {2, 1000}}};
  for (const auto& [shape, chunks] : cases) {
    INFO(shape);
    const auto a = counting(shape, chunks);
    const auto seen = on.client.submit(same_array, a + 1).get();
    CHECK(seen.shape() == shape);
    CHECK((seen.to_vector<std::int64_t>() == from(1, a.size())));
    CHECK((on.client.submit(plus_one, a).get().to_host().to_vector<std::int64_t>() == from(1, a.size())));
  }
  CHECK(eventually([&] { return on.used_bytes() == 0 && value_bytes(on.client) == 0; }));
}

TEST_CASE("an array that many tasks of a map read is computed once") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto totals = on.client.gather(on.client.map(array_total, std::vector(600, arange(100))));
  CHECK(totals == Ints(600, 4950));
  CHECK(on.total(&WorkerInfo::tasks_run) == 601);
}

TEST_ON_BOTH_DEVICES("futures become an array and an array futures, without a copy or a transfer") {
  const TestCluster on(device, 2);
  for (const std::int64_t width : {3, 100'000}) {
    const auto a = rows_from_tasks(on.client, 6, width);
    CHECK((on.ints(a) == from(0, 6 * width)));
    CHECK(on.client.who_has(a).size() == 6);
    const auto chunks = on.client.to_futures(a);
    on.client.wait(chunks);
    CHECK(eventually([&] { return on.used_bytes() <= 6 * (8 * width + 256); }));
    CHECK((chunks[5].get().to_vector<std::int64_t>() == from(5 * width, width)));
    CHECK(on.total(&WorkerInfo::bytes_sent_to_workers) == 0);
  }
  const auto parts = on.client.to_futures(counting({3, 2}, std::vector<Shape>{{1, 0, 2}, {2}}));
  CHECK(on.client.gather(on.client.map(array_total, parts)) == Ints{1, 0, 14});
  CHECK(on.ints(from_futures(parts, {3, 2}, {.chunks = std::vector<Shape>{{1, 0, 2}, {2}}, .dtype = DType::int64})) ==
        from(0, 6));
  const auto scattered = on.client.scatter(make_tile(0, {many}));
  CHECK(on.ints(from_futures(std::vector{scattered}, {many}, {.dtype = DType::int64}).sum()) == Ints{many_total});
}

TEST_CASE("a call waits only for the futures that it reads, and fails only for those") {
  const TestCluster on(DeviceKind::cpu, 2);
  const auto& client = on.client;
  const Gate gate(client);
  const auto late = client.submit(make_tile, client.submit(total, client.submit(count_to, gate.future)), Shape{2});
  const std::vector parts{client.submit(make_tile, 5, Shape{2}), late, client.submit(make_tile, 0, Shape{3}),
                          client.submit(make_tile, 0, Shape{-1})};
  const auto a = from_futures(parts, {8}, {.chunks = 2, .dtype = DType::int64});
  CHECK(on.ints(a[Slice{0, 2}]) == Ints{5, 6});
  CHECK_FAILS(invalid_argument, "future 2 has shape (3,) and dtype int64, but its chunk has (2,)", on.ints(a[4]));
  CHECK_FAILS(task_failed, "make_tile failed", on.ints(a[7]));
  CHECK_FAILS(cancelled, "timed out", client.compute(a[2], {.timeout = 50ms}));
  late.cancel();
  CHECK_FAILS(cancelled, "make_tile was cancelled", on.ints(a[2]));

  CHECK_FAILS(invalid_argument, "and float64", on.ints(from_futures(std::vector{parts[0]}, {2})));
  CHECK_FAILS(invalid_argument, "4 futures are given", from_futures(parts, {8}, {.chunks = 4}));
  CHECK_FAILS(invalid_argument, "empty handle", from_futures(std::vector<Future<HostArray>>(1), {8}));
  gate.open();
}

TEST_CASE("the error of an array reaches the tasks that read it") {
  const TestCluster on({.device = DeviceKind::cpu, .n_workers = 1, .device_memory_limit = "1MB"});
  const auto too_large = arange(1'000'000, {.chunks = -1});
  CHECK_FAILS(out_of_memory, "use smaller chunks", on.client.submit(array_total, too_large).get());
  const auto started = on.client.start_persist(too_large);
  CHECK_FAILS(out_of_memory, "use smaller chunks", on.client.compute(started));
  CHECK_FAILS(out_of_memory, "use smaller chunks", on.client.to_futures(started)[0].get());
  CHECK_FAILS(invalid_argument, "negative", on.client.submit(array_total, bincount(arange(3) - 1, 3)));
}

TEST_CASE("an array stops being computed when the last task that reads it is cancelled") {
  const TestCluster on(DeviceKind::cpu, 1);
  const TempFolder folder;
  const auto endless = map_blocks(block_until_stopped, {arange(4)}, {}, folder.path().string());
  const auto readers = on.client.map(array_total, std::vector(2, endless));
  REQUIRE(eventually([&] { return exists(folder.path() / "started"); }));
  readers[0].cancel();
  CHECK(on.client.submit(sum_of, 1, 2).get() == 3);
  CHECK(!readers[1].ready());
  readers[1].cancel();
  CHECK(eventually([&] { return exists(folder.path() / "stopped"); }));
}

TEST_CASE("another client can read an array of futures at once") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto other = Client::connect(on.cluster);
  for (int round = 0; round < 5; ++round) {
    const auto backlog = on.client.map(sum_of, std::vector(5000, 1), std::vector(5000, 2));
    CHECK(other.compute(rows_from_tasks(on.client, 2, 2).sum()).item<int>() == 6);
  }
}

TEST_ON_BOTH_DEVICES("what a lost worker held is made again across the border, in both directions") {
  const TestCluster on(device, 2);
  const auto& client = on.client;
  constexpr std::int64_t width = 1000;
  auto a = rows_from_tasks(client, 4, width);
  for (int round = 0; round < 3; ++round) {
    a = from_futures(client.map(plus_one, client.to_futures(a + 1)), a.shape(),
                     {.chunks = a.chunks(), .dtype = a.dtype()});
  }
  const auto last = client.to_futures(a)[3];
  REQUIRE((on.ints(a) == from(6, 4 * width)));
  kill_every_worker(client);
  CHECK((last.get().to_vector<std::int64_t>() == from(6 + 3 * width, width)));
  kill_every_worker(client);
  CHECK((on.ints(a) == from(6, 4 * width)));
}

TEST_ON_BOTH_DEVICES("a pipeline of tasks keeps its arrays on the device") {
  const TestCluster on({.device = device, .n_workers = 2, .device_memory_limit = "16MB"});
  const auto& client = on.client;
  auto x = client.submit(plus_one, arange(many));
  for (int step = 1; step < 100; ++step) x = client.submit(step % 10 == 0 ? plus_one_off_stream : plus_one, x);
  x = client.submit(at("worker-0"), plus_one, client.submit(at("worker-1"), plus_one, x));
  CHECK(client.submit(array_total, x).get() == many_total + std::int64_t{102} * many);
  for (const auto& worker : client.info().workers)
    CHECK(worker.memory.spilled_host_bytes + worker.memory.spilled_disk_bytes == 0);

  const auto [values, rank] = client.submit(plus_one_and_rank, make_tile(0, {2, 2})).get();
  CHECK(rank == 2);
  CHECK(values.device() == DeviceKind::cpu);
  CHECK(values.data<std::int64_t>()[3] == 4);
  CHECK_NOTHROW(client.submit(churn, 20, 6'000'000).get());
  CHECK_FAILS(out_of_memory, "over the memory limit", client.submit(churn, 1, 17'000'000).get());
  CHECK_FAILS(task_failed, "cannot change its argument", client.submit(write_to, x).get());
  CHECK_NOTHROW(client.submit(at("worker-0"), reuse_buffer).get());
  CHECK_FAILS(task_failed, "has returned cannot be changed", client.submit(at("worker-0"), reuse_buffer).get());
  CHECK_FAILS(invalid_argument, "for the thread that runs a task", this_task());
}

TEST_ON_BOTH_DEVICES("the tasks of several clients take turns at memory that holds only one of them") {
  const TestCluster on({.device = device, .n_workers = 1, .device_memory_limit = "5MB"});
  constexpr std::int64_t count = 250'000;
  const std::array clients{on.client, Client::connect(on.cluster), Client::connect(on.cluster)};
  std::vector<Future<DeviceArray>> arrays;
  arrays.reserve(clients.size());
  for (const auto& client : clients) arrays.push_back(client.submit(plus_one, client.scatter(make_tile(0, {count}))));
  for (int step = 1; step < 20; ++step) {
    for (std::size_t i = 0; i < clients.size(); ++i) arrays[i] = clients[i].submit(plus_one, arrays[i]);
    CHECK(on.ints(arange(count, {.chunks = 100'000}).sum()) == Ints{count * (count - 1) / 2});
  }
  for (const auto& array : arrays) CHECK((array.get().to_host().to_vector<std::int64_t>() == from(20, count)));
}

TEST_ON_BOTH_DEVICES("a running function hears that it has been cancelled") {
  const TestCluster on(device, 1);
  for (const bool drops : {false, true}) {
    const TempFolder folder;
    auto endless = on.client.submit(until_stopped, folder.path());
    REQUIRE(eventually([&] { return exists(folder.path() / "started"); }));
    CHECK(!exists(folder.path() / "stopped"));
    drops ? void(endless = {}) : endless.cancel();
    CHECK(on.client.submit(sum_of, 1, 2).get() == 3);
    CHECK(exists(folder.path() / "stopped"));
  }
  const TempFolder folder;
  const auto other = Client::connect(on.cluster);
  const auto blocks = other.start_persist(map_blocks(block_until_stopped, {arange(4)}, {}, folder.path().string()));
  REQUIRE(eventually([&] { return exists(folder.path() / "started"); }));
  other.close();
  CHECK(eventually([&] { return exists(folder.path() / "stopped"); }));
}

}  // namespace shoal::test
