// Runs the scheduler's and the workers' state machines through random graphs, futures and faults, a whole cluster
// for each seed. Every call must end, in the right values or in an error with a cause, and afterwards nothing may be
// left.
//
//   shoal_simulate SEEDS [FIRST]    With one seed, it prints every message.
#include "scheduler/scheduler_state.hpp"
#include "tests/simulation/simulated_client.hpp"

#include <unistd.h>

#include <csignal>
#include <cstring>
#include <list>

namespace shoal::simulation {
namespace {

constexpr std::chrono::milliseconds worker_timeout{3000};

bool is_backup(ChunkId chunk) { return chunk.graph >= first_own_call_for(client_of(chunk.graph)); }

class SimulatedScheduler final : public Process {
 public:
  SimulatedScheduler(World& world, Weather& weather, HistoryLimit history)
      : world_(world), weather_(weather), state_(1, {worker_timeout}, history) {
    name = "scheduler";
  }

  void on_message(LinkId link, Message message) override { send_all(state_.received(link, std::move(message))); }
  void on_lost(LinkId link) override { send_all(state_.lost(link, {Errc::connection_lost, "reset"})); }
  void after_event() override {
    send_all(state_.tick(SchedulerState::Instant(std::chrono::milliseconds(world_.now()))));
    const bool futures_wait = state_.futures().pending() > 0 && !state_.members().any_stays();
    if ((state_.graphs().waits_for_time() || futures_wait) && !std::exchange(ticking_, true))
      world_.after(25, *this, [this] { ticking_ = false; });
  }

  bool is_blank() const { return state_.is_blank(); }

 private:
  void send_all(std::vector<Send> sends) {
    for (auto& [link, message] : sends) {
      if (const auto* plan = std::get_if<Plan>(&message)) {
        validate(*plan);
        if (plan->is_backup) ++weather_.seen["checkpoints"];
        if (std::ranges::any_of(plan->part.stored, is_backup) && plan->client != 0)
          ++weather_.seen["restores from checkpoints"];
        if (plan->client == 0 && state_.members().retiring().empty()) ++weather_.seen["plans that rebalance"];
      }
      const auto* dismissal = std::get_if<msg::Dismiss>(&message);
      if (dismissal != nullptr && dismissal->error) weather_.chunks_given_up = true;
      world_.send(*this, link, std::move(message));
    }
  }

  World& world_;
  Weather& weather_;
  SchedulerState state_;
  bool ticking_ = false;
};

class Cluster {
 public:
  Cluster(std::uint64_t seed, bool verbose)
      : world_(seed, verbose),
        weather_{
            .failing_disk = world_.one_in(10), .crowded_device = world_.one_in(10), .short_history = world_.one_in(3)},
        scheduler_(world_, weather_,
                   {weather_.short_history ? 2U : 1000U,
                    weather_.short_history && world_.one_in(2) ? 12'000 : 256 << 20, !world_.one_in(4)}),
        limits_{world_.one_in(4) ? 1 << 20 : world_.between(3000, 12000),
                world_.between(1, 4000),
                world_.one_in(2) ? 0 : world_.between(1, 8000),
                world_.between(256, 4000),
                world_.one_in(2) ? 256 : static_cast<std::size_t>(world_.between(1, 4)),
                world_.one_in(2) ? 0 : world_.between(1, 8000)},
        appetite_{limits_.memory_bytes, world_.between(100, 1200), world_.one_in(4), !world_.one_in(3)} {}

  const Weather& run() {
    for (auto count = world_.between(1, 5); count > 0; --count) add_worker();
    for (auto count = world_.between(1, 3); count > 0; --count) {
      clients_.emplace_back(world_, weather_, scheduler_, lookup_, appetite_, shared_);
    }
    const auto duration = world_.between(50, 2000);
    for (auto count = world_.between(5, 40); count > 0; --count) {
      auto& client = any_of(clients_);
      world_.after(world_.below(duration), client, [&] { client.act(); });
    }
    for (auto count = world_.one_in(5) ? 0 : world_.below(7); count > 0; --count) {
      world_.after(world_.below(duration), scheduler_, [this] { cause_a_fault(); });
    }
    settle();

    // The faults have stopped.
    for (auto& client : clients_) world_.after(0, client, [&] { client.fetch_all_that_it_holds(); });
    settle();
    for (auto& client : clients_) world_.after(0, client, [&] { client.release_all(); });
    settle();
    expect(scheduler_.is_blank(), "the scheduler still remembers something");
    for (const auto& worker : workers_) expect(!worker.alive || worker.holds_nothing(), worker.name + " holds memory");
    for (const auto& client : clients_)
      expect(!client.alive || !client.holds_uploads(), client.name + " holds uploads");
    return weather_;
  }

 private:
  template <class T>
  T& any_of(std::list<T>& list) {
    return *std::next(list.begin(), world_.below(std::ssize(list)));
  }

  void settle() {
    world_.run();
    for (const auto& client : clients_) expect(!client.alive || !client.has_calls(), "a call hangs");
  }

  void add_worker() {
    auto& worker =
        workers_.emplace_back(world_, weather_, scheduler_, lookup_, std::to_string(workers_.size()), limits_);
    worker.left = [this] {
      const bool late = world_.one_in(20);
      weather_.outage = weather_.outage || late;
      world_.after(late ? 2 * worker_timeout.count() : world_.below(300), scheduler_, [this] { add_worker(); });
    };
  }

  void cause_a_fault() {
    auto& worker = any_of(workers_);
    const auto choice = world_.below(12);
    if (choice < 3) {
      world_.after(0, worker, [&] { worker.die(); });
    } else if (choice < 5) {
      worker.get_evicted(scheduler_);
    } else if (choice < 6) {
      world_.after(0, worker, [&] { worker.retire(); });
    } else if (choice < 7) {
      add_worker();
    } else if (choice < 8) {
      auto& client = any_of(clients_);
      world_.after(0, client, [&] { client.die(); });
    } else {
      ++weather_.broken_links;
      for (int i = 0; i < 4; ++i) world_.cut_a_link(scheduler_);
    }
  }

  World world_;
  Weather weather_;
  SimulatedScheduler scheduler_;
  WorkerLimits limits_;
  Appetite appetite_;
  std::list<SimulatedWorker> workers_;
  std::list<SimulatedClient> clients_;
  std::vector<Persisted> shared_;
  Directory::Lookup lookup_ = [this](const std::string& address) -> Process& {
    return *std::next(workers_.begin(), std::stoi(address));
  };
};

// A broken invariant aborts, and its story is of little use without the seed.
std::array<char, 32> seed_line{};

void print_seed(int /*signal*/) { std::ignore = write(STDERR_FILENO, seed_line.data(), std::strlen(seed_line.data())); }

int simulate(std::uint64_t seeds, std::uint64_t first) {
  setenv("SHOAL_CHECK_INVARIANTS", "1", 0);
  std::ignore = std::signal(SIGABRT, print_seed);
  std::map<std::string, int> seen;
  int failures = 0;
  for (auto seed = first; seed < first + seeds && failures < 10; ++seed) {
    *fmt::format_to(seed_line.data(), "in seed {}\n", seed) = '\0';
    try {
      Cluster cluster(seed, seeds == 1);
      for (const auto& [what, count] : cluster.run().seen) seen[what] += count;
    } catch (const std::exception& error) {
      fmt::print("seed {}: {}\n", seed, error.what());
      ++failures;
    }
  }
  for (const auto& [what, count] : seen) fmt::print("{:>9} {}\n", count, what);
  // A simulation that no longer reaches these proves little.
  for (const auto* what :
       {"right results", "spills", "sends from spill", "link retries", "displacements", "scratch retries",
        "slab merges", "right futures", "files beside kernels", "tasks with several outputs", "exchanges",
        "plans that rebalance", "checkpoints", "restores from checkpoints", "values kept as chunks",
        "chunks lent as values", "functions on the device"}) {
    if (seeds < 1000 || seen.contains(what)) continue;
    fmt::print("no {} in {} seeds\n", what, seeds);
    ++failures;
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace shoal::simulation

int main(int argc, char** argv) {
  return shoal::simulation::simulate(argc > 1 ? std::stoull(argv[1]) : 1000, argc > 2 ? std::stoull(argv[2]) : 0);
}
