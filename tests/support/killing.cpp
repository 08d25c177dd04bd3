#include "tests/support/killing.hpp"

#include "tests/support/errors.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <span>

namespace shoal::test {
namespace {

using Workers = std::span<const WorkerInfo>;

// False if the cluster does not get back to `count` workers.
bool replace_by_killing(const Client& client, Workers victims, std::size_t count) {
  for (const auto& victim : victims) kill(victim.pid, SIGKILL);
  return eventually([&] {
    const auto now = client.info().workers;
    return now.size() == count &&
           std::ranges::find_first_of(now, victims, {}, &WorkerInfo::pid, &WorkerInfo::pid) == now.end();
  });
}

}  // namespace

void kill_worker(const Client& client, std::size_t index) {
  const auto workers = client.info().workers;
  REQUIRE(replace_by_killing(client, {&workers.at(index), 1}, workers.size()));
}

void kill_every_worker(const Client& client) {
  const auto workers = client.info().workers;
  REQUIRE(replace_by_killing(client, workers, workers.size()));
}

bool survives_lost_worker(const Client& client, const std::function<bool()>& is_right,
                          const std::function<bool()>& is_under_way) {
  const auto workers = client.info().workers;
  const Workers victim(&workers.at(1), 1);
  std::atomic<bool> is_over = false;
  auto loop = std::async(std::launch::async, [&] {
    bool are_right = true;
    while (!is_over) are_right = is_right() && are_right;
    return are_right;
  });
  // A REQUIRE here would leave the loop running.
  CHECK(eventually(is_under_way));
  CHECK(replace_by_killing(client, victim, workers.size()));
  CHECK(eventually([&] { return client.info().workers.back().tasks_run > 0; }));
  is_over = true;
  return loop.get();
}

}  // namespace shoal::test
