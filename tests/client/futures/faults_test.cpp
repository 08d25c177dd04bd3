#include "tests/client/futures/gate.hpp"

#include <boost/asio/use_future.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <csignal>

namespace shoal::test {
namespace {

using namespace std::chrono_literals;

WorkerInfo holder(const Client& client) {
  return std::ranges::max(client.info().workers, {}, [](const auto& worker) { return worker.memory.value_bytes; });
}

}  // namespace

TEST_ON_BOTH_DEVICES("a lost worker's values and tasks are made again") {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    const TestCluster on({.device = device, .n_workers = 2, .worker_timeout = 2s});
    const auto& client = on.client;
    auto step = client.submit(count_to, many);
    for (int i = 0; i < 5; ++i) step = client.submit(incremented, step);
    client.wait(std::vector{step});
    const Gate gate(client);
    const auto victim = holder(client).pid;
    REQUIRE(victim == gate.pid());
    kill(victim, signal);
    gate.open();
    CHECK(step.get()[1] == 6);
    CHECK(client.submit(total, step).get() == many_total + 5 * many);
    CHECK(gate.future.get() > 0);
  }
}

TEST_CASE("scattered data that is lost fails only its dependents") {
  const TestCluster on(DeviceKind::cpu, 2);
  const auto& client = on.client;
  const auto only = client.scatter(count_to(many), {.workers = {"worker-0"}});
  const auto copied = client.scatter(count_to(many), {.broadcast = true});
  const auto sum = client.submit(total, only);
  client.wait(std::vector{sum});
  kill(client.info().workers[0].pid, SIGKILL);
  REQUIRE(eventually([&] { return client.info().workers[0].name != "worker-0"; }));
  CHECK_FAILS(data_lost, "scattered data is gone: worker-0", client.submit(total, only).get());
  CHECK_FAILS(data_lost, "scattered data is gone: worker-0", only.get());
  CHECK(sum.get() == many_total);
  CHECK(client.submit(total, copied).get() == many_total);
}

TEST_CASE("a broadcast is sent again if its first holder is lost before anyone has a copy") {
  const TestCluster on(DeviceKind::cpu, 2);
  const auto& client = on.client;
  // With this on the second worker, the broadcast goes to the first.
  const auto ballast = client.scatter(count_to(many), {.workers = {"worker-1"}});
  const auto workers = client.info().workers;
  kill(workers[1].pid, SIGSTOP);
  auto scattering = client.async_scatter(count_to(many), {.broadcast = true}, boost::asio::use_future);
  const auto sent_after_it = client.scatter(count_to(many), {.workers = {"worker-0"}});
  kill(workers[0].pid, SIGKILL);
  CHECK_FAILS(data_lost, "scattered data", sent_after_it.get());
  kill(workers[1].pid, SIGCONT);
  CHECK(client.submit(total, scattering.get()).get() == many_total);
}

TEST_ON_BOTH_DEVICES("the error about a lost worker gives the signal that killed it") {
  const TestCluster on(device, 1);
  for (const int signal : {SIGKILL, SIGSEGV, SIGABRT}) {
    on.client.wait_for_workers(1);
    const auto only = on.client.scatter(count_to(many));
    const auto worker = on.client.info().workers.at(0);
    const rlimit no_core_file{};
    prlimit(worker.pid, RLIMIT_CORE, &no_core_file, nullptr);
    kill(worker.pid, signal);
    CHECK_FAILS(data_lost, "was lost: its process was killed by signal " + std::to_string(signal) + " (",
                [&] { eventually([&] { return only.get().empty(); }); }());
  }
}

TEST_CASE("a function that has killed three workers fails by name, and the others' tasks survive") {
  const TestCluster on(DeviceKind::cpu, 4);
  const auto& client = on.client;
  const auto before = client.map(sum_of, std::views::iota(0, 500), std::views::iota(0, 500));
  const auto killer = client.submit(crash);
  const auto after = client.map(sum_of, before, before);
  CHECK_FAILS(task_failed, "crash has killed 3 workers", killer.get());
  CHECK(client.gather(after).back() == 4 * 499);
  CHECK_FAILS(connection_lost, "crash did not finish: worker-", client.run(crash));
}

TEST_CASE("a retiring worker finishes its task and loses no value") {
  const TestCluster on(DeviceKind::cpu, 2);
  const auto& client = on.client;
  std::vector<Future<Numbers>> values(40);
  for (auto& value : values) value = client.scatter(count_to(many), {.workers = {"worker-0"}});
  const Gate gate(client, at("worker-0"));
  kill(gate.pid(), SIGTERM);
  REQUIRE(eventually([&] { return client.info().workers[0].memory.value_bytes == 0; }));
  gate.open();
  CHECK(gate.future.get() == gate.pid());
  REQUIRE(eventually([&] { return !is_running(gate.pid()); }));
  CHECK(client.gather(client.map(total, values)) == Ints(40, many_total));
  CHECK((values[0].get() == count_to(many)));
}

TEST_CASE("a client's values are freed when it goes, and its futures fail") {
  const TestCluster on(DeviceKind::cpu, 1);
  auto client = Client::connect(on.cluster);
  const auto small = client.submit(sum_of, 1, 2);
  const auto large = client.submit(count_to, many);
  const Gate gate(client);
  const auto queued = client.submit(sum_of, small, 1);
  CHECK(value_bytes(on.client) == many_bytes);
  client.close();
  CHECK_FAILS(cancelled, "closed", client.submit(sum_of, 1, 2).get());
  CHECK_FAILS(cancelled, "closed", client.run(sum_of, 1, 2));
  client = {};
  CHECK(small.get() == 3);
  CHECK_FAILS(cancelled, "closed", large.get());
  CHECK_FAILS(cancelled, "closed", queued.get());
  CHECK(eventually([&] { return value_bytes(on.client) == 0; }));
}

TEST_CASE("a cluster closes under an endless task, and its futures fail") {
  const TestCluster on(DeviceKind::cpu, 1);
  const Gate gate(on.client);
  on.cluster.close();
  CHECK_FALSE(is_running(gate.pid()));
  CHECK_FAILS(connection_lost, "lost the scheduler", gate.future.get());
}

}  // namespace shoal::test
