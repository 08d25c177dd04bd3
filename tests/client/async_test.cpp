#include "tests/support/test_cluster.hpp"

#include <boost/asio/bind_executor.hpp>
#include <boost/asio/cancel_after.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_future.hpp>

namespace shoal::test {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

void run(asio::awaitable<void> coroutine) {
  asio::io_context io;
  auto done = asio::co_spawn(io, std::move(coroutine), asio::use_future);
  io.run();
  done.get();
}

asio::awaitable<void> use_everything() {
  using asio::experimental::awaitable_operators::operator&&;
  using asio::experimental::awaitable_operators::operator||;
  const ClusterOptions options{.device = DeviceKind::cpu, .n_workers = 2};
  const auto cluster = co_await LocalCluster::async_start(options);
  const auto client = co_await Client::async_connect(cluster);
  const auto a = co_await client.async_persist(arange(10, {.chunks = 5}), {.placement = Placement::contiguous});
  const auto holders = co_await client.async_who_has(a);
  CHECK(holders == std::vector<std::string>{"worker-0", "worker-1"});
  const auto [total, info] =
      co_await (client.async_compute(a.sum(), asio::use_awaitable) && client.async_info(asio::use_awaitable));
  CHECK(total.item<int>() == 45);
  CHECK(info.workers.size() == 2);

  asio::steady_timer timer(co_await asio::this_coro::executor, 20ms);
  const auto first =
      co_await (client.async_compute(endless_work(), asio::use_awaitable) || timer.async_wait(asio::use_awaitable));
  CHECK(first.index() == 1);
  const std::vector arrays{a + 1};
  const auto both = co_await client.async_evaluate(arrays, arrays);
  CHECK(both.kept.size() + both.values.size() == 2);
  co_await client.async_close();
  co_await cluster.async_close();
}

asio::awaitable<void> give_up(Client client) {
  (void)co_await client.async_persist(endless_work(), asio::cancel_after(20ms));
}

// A pool's executor that is slow to let go of work: it first gives the handler time to start.
struct LingeringExecutor {
  asio::thread_pool& context() const noexcept { return *pool; }
  void on_work_started() const noexcept { ++*work; }
  void on_work_finished() const noexcept {
    handler_started.wait_for(200ms);
    --*work;
  }
  void post(auto function, const auto& /*allocator*/) const { asio::post(*pool, std::move(function)); }
  void dispatch(auto function, const auto& allocator) const { post(std::move(function), allocator); }
  void defer(auto function, const auto& allocator) const { post(std::move(function), allocator); }
  bool operator==(const LingeringExecutor& other) const noexcept { return pool == other.pool; }

  asio::thread_pool* pool;
  std::shared_ptr<std::atomic<int>> work;
  std::shared_future<int> handler_started;
};

}  // namespace

TEST_CASE("every call can be awaited, combined and raced") { run(use_everything()); }

TEST_CASE("a callback runs later, on its own executor, which the call keeps running") {
  const TestCluster on(DeviceKind::cpu, 1);
  asio::io_context io;
  std::vector<std::string> outcomes;
  const auto record = asio::bind_executor(io, [&](std::exception_ptr error, const HostArray& result) {
    CHECK(io.get_executor().running_in_this_thread());
    outcomes.push_back(error ? "error" : std::to_string(result.item<int>()));
  });
  on.client.async_compute(Array(), record);
  on.client.async_compute(arange(5).sum(), record);
  CHECK(outcomes.empty());
  io.run();
  CHECK(outcomes == std::vector<std::string>{"error", "10"});
}

TEST_CASE("a callback without an executor may use the client, and block") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto total = std::make_shared<std::promise<Ints>>();
  auto future = total->get_future();
  on.client.async_info(asio::detached);
  on.client.async_persist(arange(5),
                          [&on, total](std::exception_ptr, const Array& a) { total->set_value(on.ints(a.sum())); });
  CHECK(future.get() == Ints{10});
}

TEST_CASE("a call has let go of its executor by the time that its handler runs") {
  std::promise<int> work_seen;
  asio::thread_pool pool(1);
  const LingeringExecutor executor{&pool, std::make_shared<std::atomic<int>>(), work_seen.get_future().share()};
  const auto look = [&](std::exception_ptr, const LocalCluster&) { work_seen.set_value(*executor.work); };
  LocalCluster::async_start({.n_workers = 0}, asio::bind_executor(executor, look));
  CHECK(executor.handler_started.get() == 0);
}

TEST_CASE("a call that has ended keeps nothing that its handler captured") {
  asio::io_context io;
  const auto captured = std::make_shared<int>();  // const, so a move of the handler copies it
  auto make_handler = [&] { return asio::bind_executor(io, [captured](std::exception_ptr) { ++*captured; }); };
  detail::AsioCompletion<decltype(make_handler())> call(make_handler());
  call.complete({});
  io.run();
  CHECK(*captured == 1);
  CHECK(captured.use_count() == 1);
}

TEST_CASE("a future carries the result or the error") {
  const TestCluster on(DeviceKind::cpu, 1);
  CHECK(on.client.async_compute(arange(5).sum(), asio::use_future).get().item<int>() == 10);
  CHECK_FAILS(invalid_argument, "empty handle", Client().async_info(asio::use_future).get());
  CHECK_FAILS(invalid_argument, "n_workers", LocalCluster::async_start({.n_workers = 0}, asio::use_future).get());
}

TEST_ON_BOTH_DEVICES("cancelling frees the memory, and leaves the client usable") {
  const TestCluster on(device, 2);
  CHECK_FAILS(cancelled, "was cancelled", run(give_up(on.client)));
  CHECK_FAILS(cancelled, "timed out after 200 ms", on.client.compute(endless_work(), {.timeout = 200ms}));
  CHECK(eventually([&] { return on.used_bytes() == 0; }));
  CHECK(on.ints(arange(4).sum()) == Ints{6});
}

TEST_CASE("a call holds another client's array that its caller has dropped") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto other = Client::connect(on.cluster);
  for (int i = 0; i < 10; ++i) {
    auto total =
        other.async_compute((on.client.persist(ones({1})) + ones({5000}, {.chunks = 1})).sum(), asio::use_future);
    CHECK(total.get().item<int>() == 10000);
  }
}

TEST_CASE("closing the client or the cluster fails the calls in flight") {
  const TestCluster on(DeviceKind::cpu, 1);
  auto orphaned = Client::connect(on.cluster).async_compute(endless_work(), asio::use_future);
  CHECK_FAILS(cancelled, "has been closed", orphaned.get());

  auto pending = on.client.async_compute(endless_work(), asio::use_future);
  on.cluster.close();
  CHECK_FAILS(connection_lost, "lost", pending.get());
  CHECK_FAILS(connection_lost, "lost the scheduler", on.client.info());
  CHECK_FAILS(unavailable, "has been closed", Client::connect(on.cluster));
}

}  // namespace shoal::test
