#include "tests/support/shell.hpp"
#include "tests/support/task_simulation.hpp"

#include <catch2/catch_test_macros.hpp>

#include <algorithm>
#include <utility>

namespace shoal::test {
namespace {

using namespace std::chrono_literals;
using tasks::TaskId;

struct Simulated : TaskSimulation {
  explicit Simulated(int workers, TaskSettings settings = {}, std::uint64_t seed = 1)
      : TaskSimulation(seed, std::move(settings), 50us, 150us), client(add_client()) {
    for (int i = 0; i < workers; ++i) add_worker();
    run();
  }

  TaskId add(SimulatedTask task) { return submit(client, std::move(task)); }
  bool is_right(TaskId id) {
    const auto& task = tasks.at(id);
    return task.result && task.result->status == tasks::Result::Status::done && value_of(id) == task.expected;
  }
  bool failed(TaskId id, Errc code, const std::string& text) const {
    const auto& result = tasks.at(id).result;
    UNSCOPED_INFO((result ? result->value.bytes : "it is pending"));
    return result && result->status == tasks::Result::Status::failed && result->code == code &&
           contains(result->value.bytes, text);
  }

  LinkId client;
};

}  // namespace

TEST_CASE("200 tasks of 1 to 100 ms on four workers end within a tenth of the ideal") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Simulated on(4, {}, seed);
    // On odd seeds the function has so far always been quick, so the first guess is far out.
    for (int i = 0; seed % 2 == 1 && i < 50; ++i) on.add({.duration = 1us});
    on.run();
    const auto start = on.now;
    TaskSimulation::Duration total{};
    std::vector<TaskId> ids;
    for (int i = 0; i < 200; ++i) {
      ids.push_back(on.add({.duration = 1ms * (1 + on.random() % 100)}));
      total += on.tasks.at(ids.back()).duration;
    }
    on.run();
    for (const auto id : ids) REQUIRE(on.is_right(id));
    CHECK((on.now - start).count() <= total.count() / 4 * 11 / 10);
  }
}

TEST_CASE("short tasks keep a worker busy in spite of the round trip") {
  Simulated on(1);
  const auto start = on.now;
  for (int i = 0; i < 2000; ++i) on.add({.duration = 10us});
  on.run();
  CHECK((on.tasks.rbegin()->second.ended_at - start).count() < 22'000);
}

TEST_CASE("a client's small job does not wait for another's large one") {
  Simulated on(2);
  for (int i = 0; i < 100; ++i) on.add({.duration = 5s});
  on.run_for(1s);
  const auto small = on.submit(on.add_client(), {});
  on.run_for(1ms);
  CHECK(on.is_right(small));
}

TEST_CASE("tasks go to the workers that hold their inputs") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Simulated on(4, {}, seed);
    std::vector<TaskId> parts(16);
    for (auto& part : parts) part = on.add({.duration = 20ms, .large = true});
    on.run();
    std::ranges::shuffle(parts, on.random);
    // The workers are busy until every task has arrived, because an idle worker takes whichever task there is.
    for (int i = 0; i < 4; ++i) on.add({.duration = 20ms});
    on.run_for(2ms);
    for (const auto part : parts) on.add({.inputs = {part}, .duration = 20ms});
    on.run();
    CHECK(on.transfers == 0);
  }
}

TEST_CASE("a killer fails after three workers, and the tasks around it survive") {
  Simulated on(4);
  const auto bystander = on.submit(on.add_client(), {.duration = 1s});
  std::vector<TaskId> innocent(100);
  for (auto& id : innocent) id = on.add({.large = true});
  const auto killer = on.add({.kills = true});
  for (int i = 0; i < 100; ++i) innocent.push_back(on.add({}));
  on.run();
  CHECK(on.failed(killer, Errc::task_failed, "work has killed 3 workers"));
  CHECK(on.deaths == 3);
  CHECK(on.is_right(bystander));
  for (const auto id : innocent) CHECK(on.is_right(id));
}

TEST_CASE("a task is not blamed for workers that were dead before it reached them") {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Simulated on(9, {}, seed);
    const auto id = on.add({.duration = 1s});
    on.run_for(10ms);
    for (WorkerId worker = 0; worker < 8; ++worker) on.kill(worker);
    on.run();
    CHECK(on.is_right(id));
  }
}

TEST_CASE("with no workers, a task waits for one until the timeout") {
  Simulated on(0, {.worker_timeout = 5s});
  const auto served = on.add({});
  on.run();
  on.run_for(4900ms);
  const auto worker = on.add_worker();
  on.run();
  CHECK(on.is_right(served));

  on.kill(worker);
  const auto stranded = on.add({});
  on.run();
  on.run_for(4900ms);
  on.run();
  CHECK(!on.tasks.at(stranded).result);
  on.run_for(200ms);
  on.run();
  CHECK(on.failed(stranded, Errc::unavailable, "no worker in 5000 ms; worker-0 (pid 1 on here) was lost"));
}

TEST_CASE("a long chain is made again from its start, unless that is past the lineage") {
  for (const bool fits : {true, false}) {
    Simulated on(1, fits ? TaskSettings{} : TaskSettings{.lineage_bytes = 100'000});
    auto last = on.add({.large = true});
    for (int i = 0; i < 3000; ++i) on.release(std::exchange(last, on.add({.inputs = {last}, .large = true})));
    on.run();
    on.add_worker();
    on.kill(0);
    on.run();
    CHECK((fits ? on.is_right(last) : on.failed(last, Errc::data_lost, "older than the lineage")));
    on.release(last);
    on.run();
    CHECK(on.empty());
  }
}

TEST_CASE("lost scattered data fails its dependents at once, though the other workers are busy") {
  Simulated on(1);
  const auto data = on.add({.large = true, .scattered = true});
  on.run();
  const auto first = on.add({.duration = 100s});
  on.run_for(1ms);
  on.add_worker();
  on.add({.duration = 100s});
  const auto dependent = on.add({.inputs = {data}});
  on.run_for(1s);
  on.kill(0);
  on.run_for(1ms);
  CHECK(on.failed(dependent, Errc::data_lost, "scattered data is gone: worker-0 (pid 1 on here) was lost"));
  on.run();
  CHECK(on.is_right(first));
}

}  // namespace shoal::test
