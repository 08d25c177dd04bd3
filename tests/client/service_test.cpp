// What a program that runs for long, and serves many callers, needs of its client.
#include "tests/client/futures/bridge_functions.hpp"
#include "tests/client/futures/gate.hpp"

#include <boost/asio/cancel_after.hpp>
#include <boost/asio/use_future.hpp>
#include <nlohmann/json.hpp>

#include <csignal>

namespace shoal::test {
namespace {

using namespace std::chrono_literals;
using boost::asio::use_future;

// A cluster of its own processes, with one worker.
struct Standalone {
  Standalone() { start(); }
  Standalone(const Standalone&) = delete;
  Standalone& operator=(const Standalone&) = delete;
  ~Standalone() { stop(); }

  void start() const { REQUIRE(run_shell("shoal cluster start --device cpu --workers 1" + flag).status == 0); }
  void stop() const { run_shell("shoal cluster stop" + flag); }

  TempFolder folder;
  std::filesystem::path file = folder.path() / "cluster.json";
  std::string flag = " --cluster-file " + file.string();
};

}  // namespace

TEST_ON_BOTH_DEVICES("a call ends while another call of its client holds the device") {
  const TestCluster on(device, 1);
  const TempFolder folder;
  const auto endless =
      on.client.start_persist(map_blocks(block_until_stopped, {arange(4)}, {}, folder.path().string()));
  REQUIRE(eventually([&] { return exists(folder.path() / "started"); }));
  auto x = on.client.persist(arange(4));
  for (int step = 0; step < 100; ++step) x = on.client.start_persist(x + 1);
  CHECK(on.ints(x.sum()) == Ints{406});
  CHECK(!exists(folder.path() / "stopped"));
}

TEST_ON_BOTH_DEVICES("a call gives way to one with a higher priority, unless that one waits for it") {
  const TestCluster on(device, 1);
  const auto low = on.client.start_persist(arange(4) + 1, {.priority = -1});
  CHECK(on.client.compute(low.sum(), {.priority = 5}).item<int>() == 10);

  const TempFolder folder;
  const auto endless = on.client.start_persist(map_blocks(block_until_stopped, {arange(4)}, {}, folder.path().string()),
                                               {.priority = 1});
  REQUIRE(eventually([&] { return exists(folder.path() / "started"); }));
  CHECK_FAILS(cancelled, "timed out", on.client.compute(low.sum(), {.timeout = 200ms}));
  CHECK(on.client.compute(low.sum(), {.priority = 1}).item<int>() == 10);
  CHECK(Client::connect(on.cluster).compute(low.sum()).item<int>() == 10);
}

TEST_CASE("start_persist returns at once for 10,000 steps, and then waits for the oldest") {
  const TestCluster on(DeviceKind::cpu, 1);
  const Gate gate(on.client);
  const auto first =
      on.client.submit(make_tile, on.client.submit(total, on.client.submit(count_to, gate.future)), Shape{1});
  const auto start = from_futures(std::vector{first}, {1}, {.dtype = DType::int64});
  auto x = start;
  for (int step = 0; step < 10'000; ++step) x = on.client.start_persist(x + 1);

  auto next = on.client.async_start_persist(x + 1, use_future);
  CHECK_FAILS(cancelled, "was cancelled",
              on.client.async_start_persist(x, boost::asio::cancel_after(50ms, use_future)).get());
  auto blocked = std::async(std::launch::async, [&] { return on.client.start_persist(x + 2); });
  CHECK(blocked.wait_for(50ms) == std::future_status::timeout);
  CHECK(next.wait_for(0s) == std::future_status::timeout);
  SECTION("until it ends") {
    gate.open();
    CHECK(on.ints(next.get() - start) == Ints{10'001});
    CHECK(on.ints(blocked.get() - start) == Ints{10'002});
  }
  SECTION("or the client closes") {
    on.client.close();
    CHECK_FAILS(cancelled, "has been closed", on.client.compute(next.get()));
    CHECK_FAILS(cancelled, "has been closed", on.client.compute(blocked.get()));
  }
}

TEST_CASE("a client that is told to reconnect works again after a restart, and says what was lost") {
  const Standalone cluster;
  const auto client = Client::connect({.cluster_file = cluster.file, .reconnect = true});
  const auto plain = Client::connect({.cluster_file = cluster.file});
  for (int restart = 0; restart < 3; ++restart) {
    const auto kept = client.persist(arange(4));
    const auto value = client.scatter(count_to(many));
    auto in_flight = client.async_compute(endless_work(), use_future);
    cluster.stop();
    CHECK_FAILS(connection_lost, "the cluster was stopped", in_flight.get());
    CHECK_FAILS(unavailable, "was stopped, and cannot reconnect", client.info());
    CHECK_FAILS(unavailable, "cannot reconnect", client.async_info(use_future).get());
    cluster.start();

    if (restart == 0) CHECK(client.async_compute(arange(4).sum(), use_future).get().item<int>() == 6);
    if (restart == 1) CHECK(client.scatter(5).get() == 5);
    CHECK(client.compute(client.async_start_persist(arange(5), use_future).get().sum()).item<int>() == 10);
    CHECK_FAILS(data_lost, "the cluster was stopped", client.compute(kept));
    CHECK_FAILS(data_lost, "the cluster was stopped", client.submit(total, value));
    CHECK_FAILS(connection_lost, "the cluster was stopped", value.get());
  }
  CHECK_FAILS(connection_lost, "the cluster was stopped", plain.info());
  client.close();
  CHECK_FAILS(cancelled, "has been closed", client.info());
}

TEST_CASE("calls keep their deadlines while a client tries to reach a silent scheduler") {
  const Standalone cluster;
  const auto client = Client::connect({.cluster_file = cluster.file, .timeout = 60s, .reconnect = true});
  cluster.stop();
  CHECK_THROWS_AS(client.info(), Error);
  cluster.start();
  const int scheduler = nlohmann::json::parse(read_file(cluster.file)).at("scheduler").at("pid");
  kill(scheduler, SIGSTOP);
  CHECK_FAILS(cancelled, "is reconnecting", client.compute(arange(4), {.timeout = 50ms}));
  CHECK_FAILS(cancelled, "is reconnecting", client.async_compute(arange(4), {.timeout = 50ms}, use_future).get());
  CHECK_FAILS(cancelled, "was cancelled", client.async_scatter(1, boost::asio::cancel_after(50ms, use_future)).get());
  auto patient = client.async_scatter(5, use_future);
  kill(scheduler, SIGCONT);
  CHECK(patient.get().get() == 5);
}

}  // namespace shoal::test
