#include "tests/support/task_simulation.hpp"

#include <catch2/catch_test_macros.hpp>

#include <algorithm>
#include <cstring>

namespace shoal::test {

using namespace tasks;
using namespace std::chrono_literals;

namespace {

constexpr LinkId scheduler = 0;

std::uint64_t mix(std::uint64_t hash, std::uint64_t word) { return (hash ^ word) * 0x9e3779b97f4a7c15 + 1; }

std::string bytes_of(std::uint64_t word) {
  std::string bytes(sizeof word, '\0');
  std::memcpy(bytes.data(), &word, sizeof word);
  return bytes;
}

std::uint64_t word_in(const std::string& bytes) {
  std::uint64_t word = 0;
  bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
  return word;
}

// A large value, of which only the first word matters.
struct WordBody : Body {
  std::uint64_t word;
};

SharedBody body_of(std::uint64_t word) {
  return std::make_shared<const WordBody>(WordBody{{max_inline_bytes + 1}, word});
}
std::uint64_t word_in(const Body& body) { return static_cast<const WordBody&>(body).word; }

}  // namespace

TaskSimulation::TaskSimulation(std::uint64_t seed, TaskSettings settings, Duration least_latency, Duration most_latency)
    : random(seed), scheduler_(1, std::move(settings)), latency_(least_latency.count(), most_latency.count()) {}

void TaskSimulation::carry(LinkId from, LinkId to, std::function<void()> arrival) {
  auto& last = last_arrival_[{from, to}];
  last = std::max(last, now + Duration(latency_(random)));
  events_.emplace(last, std::move(arrival));
}

void TaskSimulation::run_for(Duration time) {
  const auto end = now + time;
  while (!events_.empty() && events_.begin()->first <= end) {
    const auto event = events_.extract(events_.begin());
    now = event.key();
    event.mapped()();
  }
  now = end;
  tick();
}

void TaskSimulation::run() {
  const auto end = now + 1000s;
  while (!events_.empty() && now < end) run_for(events_.begin()->first - now);
  REQUIRE(events_.empty());
}

// ---- The scheduler

// Some rounds have several events before their tick.
void TaskSimulation::to_scheduler(LinkId from, std::optional<Message> message) {
  carry(from, scheduler, [this, from, message = std::move(message)] {
    deliver(message ? scheduler_.received(from, *message) : scheduler_.lost(from, {Errc::connection_lost, "reset"}));
    random() % 2 == 0 ? tick() : after(latency_.a() * 1us, [this] { tick(); });
  });
}

void TaskSimulation::tick() { deliver(scheduler_.tick(std::chrono::steady_clock::time_point(now))); }

void TaskSimulation::deliver(const std::vector<Send>& sends) {
  for (const auto& send : sends) {
    const auto id = static_cast<WorkerId>(send.link - link_of(0));
    if (std::holds_alternative<msg::Dismiss>(send.message))
      carry(scheduler, send.link, [=, this] { workers_.erase(id); });
    const auto* encoded = std::get_if<msg::Tasks>(&send.message);
    if (encoded == nullptr) continue;
    carry(scheduler, send.link, [this, id, link = send.link, message = decode(*encoded)] {
      if (const auto* results = std::get_if<Results>(&message)) {
        for (const auto& result : results->results) take(link, result);
      } else {
        at_worker(id, [&](Worker& worker) { worker.state.take(std::get<Assignments>(message)); });
      }
    });
  }
}

// ---- Workers

// No worker's join overtakes another's, so the scheduler gives each the id that it has here.
WorkerId TaskSimulation::add_worker() {
  const auto id = next_worker_++;
  workers_[id];
  last_arrival_[{link_of(id), scheduler}] = last_join_;
  to_scheduler(link_of(id), msg::WorkerJoin{{.host = "here", .pid = 1}});
  last_join_ = last_arrival_.at({link_of(id), scheduler});
  return id;
}

void TaskSimulation::kill(WorkerId worker) {
  workers_.erase(worker);
  ++deaths;
  to_scheduler(link_of(worker), {});
  if (replaces_workers) after(Duration(random() % 5000), [this] { add_worker(); });
}

void TaskSimulation::retire(WorkerId worker) {
  workers_.at(worker).retiring = true;
  to_scheduler(link_of(worker), msg::Retire{});
}

std::vector<WorkerId> TaskSimulation::working() const {
  std::vector<WorkerId> ids;
  for (const auto& [id, worker] : workers_) {
    if (!worker.retiring) ids.push_back(id);
  }
  return ids;
}

void TaskSimulation::at_worker(WorkerId id, const std::function<void(Worker&)>& event) {
  if (!workers_.contains(id)) return;
  auto& worker = workers_.at(id);
  event(worker);
  while (const auto task = worker.state.start()) start_task(id, *task);
  for (const auto& fetch : worker.state.take_fetches()) start_fetch(id, fetch);
  for (auto& reports : worker.state.take_reports()) to_scheduler(link_of(id), encode(std::move(reports)));
  if (worker.in_period || !worker.state.any_behind_another()) return;
  worker.in_period = true;
  after(10ms, [=, this] {
    at_worker(id, [](Worker& later) {
      later.in_period = false;
      later.state.end_period();
    });
  });
}

void TaskSimulation::start_task(WorkerId id, const FutureWorkerState::ReadyTask& ready) {
  auto hash = word_in(ready.arguments);
  auto& task = tasks.at(hash);
  for (const auto& input : ready.inputs) hash = mix(hash, input.body ? word_in(*input.body) : word_in(input.bytes));
  if (!ready.announce) ++task.runs;
  const auto duration = ready.announce ? 1us : task.duration;
  after(duration, [=, this] {
    if (task.kills && !ready.announce && workers_.contains(id)) kill(id);
    at_worker(id, [&](Worker& worker) {
      FutureWorkerState::Outcome outcome{.bytes = bytes_of(hash)};
      if (task.large) outcome = {.body = body_of(hash)};
      if (task.throws) outcome = {Report::Status::failed, Errc::task_failed, "it threw"};
      worker.state.finished(ready, outcome, duration / 1ns);
    });
  });
}

void TaskSimulation::start_fetch(WorkerId id, const FutureWorkerState::Fetch& fetch) {
  ++transfers;
  after(Duration(latency_(random)), [=, this] {
    SharedBody bytes;
    if (const auto* holder = std::get_if<WorkerId>(&fetch.holder)) {
      if (workers_.contains(*holder)) bytes = workers_.at(*holder).state.find(fetch.value);
    } else if (const auto& task = tasks.at(uploads_.at(fetch.value)); task.held) {
      bytes = body_of(task.expected);
    }
    if (std::bernoulli_distribution(transfer_failure_rate)(random)) bytes.reset();
    after(Duration(latency_(random)),
          [=, this] { at_worker(id, [&](Worker& worker) { worker.state.fetched(fetch, bytes); }); });
  });
}

// ---- Clients

LinkId TaskSimulation::add_client() {
  const auto link = next_client_++;
  clients_[link] = first_request_of(static_cast<ClientId>(link));
  deliver(scheduler_.received(link, msg::ClientJoin{}));
  return link;
}

void TaskSimulation::lose_client(LinkId client) {
  clients_.erase(client);
  for (auto& [id, task] : tasks) task.held = task.held && task.client != client;
  to_scheduler(client, {});
}

void TaskSimulation::order(LinkId client, const Orders& orders) { to_scheduler(client, encode(orders)); }

TaskId TaskSimulation::submit(LinkId client, SimulatedTask task) {
  const auto id = clients_.at(client)++;
  task.client = client;
  task.expected = id;
  for (const auto input : task.inputs) task.expected = mix(task.expected, tasks.at(input).expected);
  const bool uploads = task.scattered && task.large;
  order(client, {.kinds = {{.mode = task.scattered ? Mode::scatter : Mode::call,
                            .function = {"work"},
                            .priority = task.priority}},
                 .tasks = {{id, 0, uploads ? "" : bytes_of(id), task.inputs, uploads ? max_inline_bytes + 1 : 0}}});
  tasks[id] = std::move(task);
  return id;
}

void TaskSimulation::cancel(TaskId id) {
  tasks.at(id).cancelled = true;
  order(tasks.at(id).client, {.cancels = {id}});
}

void TaskSimulation::release(TaskId id) {
  tasks.at(id).held = false;
  order(tasks.at(id).client, {.releases = {id}});
}

void TaskSimulation::take(LinkId client, const Result& result) {
  auto& task = tasks.at(result.task);
  if (!task.held) return;
  const auto& value = result.value;
  if (result.status == Result::Status::upload) {
    uploads_[value.stored_as] = result.task;
    return carry(client, link_of(value.holder), [=, this] {
      if (!workers_.contains(value.holder) && clients_.contains(client))
        order(client, {.misses = {{value.stored_as, value.holder}}});
      at_worker(value.holder,
                [&](Worker& worker) { worker.state.offered(client, {value.stored_as, max_inline_bytes + 1}); });
    });
  }
  if (!task.result) task.ended_at = now;
  task.result = result;
}

std::optional<std::uint64_t> TaskSimulation::value_of(TaskId id) {
  const auto& task = tasks.at(id);
  const auto& value = task.result->value;
  if (value.stored_as == 0) return word_in(value.bytes);
  const auto bytes = workers_.contains(value.holder) ? workers_.at(value.holder).state.find(value.stored_as) : nullptr;
  if (bytes) return word_in(*bytes);
  order(task.client, {.misses = {{value.stored_as, value.holder}}});
  return {};
}

bool TaskSimulation::empty() const {
  return scheduler_.is_blank() &&
         std::ranges::all_of(workers_, [](const auto& entry) { return entry.second.state.empty(); });
}

}  // namespace shoal::test
