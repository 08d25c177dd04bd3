#include "scheduler/monitor/observer.hpp"

#include "core/base/unfinished_span.hpp"

#include <catch2/catch_test_macros.hpp>

#include <utility>

namespace shoal {
namespace {

constexpr LinkId client = 9;

// Two workers, on links 1 and 2, and a client. The time moves only when a test moves it.
struct Observed {
  Observed() {
    for (const LinkId link : {1, 2}) {
      observer.received(link, msg::WorkerJoin{}, now_ns);
      observer.sent(link, msg::Welcome{.name = "worker-" + std::to_string(link)}, now_ns);
    }
    observer.received(client, msg::ClientJoin{}, now_ns);
  }

  void plan(LinkId link, std::size_t tasks) {
    Plan plan{.run = 5};
    plan.part.edit().nodes.resize(tasks);
    observer.sent(link, plan, now_ns);
  }
  void hear(LinkId link, msg::Monitor::Body body) { observer.received(link, msg::Monitor{7, std::move(body)}, now_ns); }
  void both_answer() {
    for (const LinkId link : {1, 2}) hear(link, monitor::Sample{.clock_ns = now_ns});
  }
  void look(Depth depth) {
    observer.look(depth, [this](Snapshot taken) { snapshot = std::move(taken); }, now_ns);
  }
  void pass(std::int64_t ns) { observer.tick(now_ns += ns); }

  // Takes the messages of this kind that have gone to a link.
  template <class Body>
  std::vector<Body> take(LinkId link) {
    std::vector<Body> bodies;
    for (auto& message : std::exchange(sent[link], {})) {
      if (auto* body = monitor_body<Body>(message)) bodies.push_back(std::move(*body));
    }
    return bodies;
  }

  std::int64_t now_ns = 1000;
  std::map<LinkId, std::vector<Message>> sent;
  std::optional<Snapshot> snapshot;
  Observer observer{{.send = [this](LinkId link, const Message& message) { sent[link].push_back(message); },
                     .run_of = [](RequestId) { return RunId{5}; },
                     .rehearse = {},
                     .tasks_pending = [] { return 0; }}};
};

}  // namespace

TEST_CASE("with nobody looking, the observer sends nothing and wants no timer") {
  Observed cluster;
  cluster.plan(1, 3);
  cluster.observer.received(1, msg::RunDone{5}, 0);
  cluster.look(Depth::alive);
  CHECK(cluster.snapshot);
  CHECK(cluster.sent.empty());
  CHECK_FALSE(cluster.observer.wants_ticks());
}

TEST_CASE("workers record while the dashboard looks, and stop soon after") {
  Observed cluster;
  cluster.look(Depth::counters);
  CHECK_FALSE(cluster.take<monitor::Poll>(1).at(0).record);
  cluster.both_answer();
  CHECK_FALSE(cluster.observer.wants_ticks());

  cluster.look(Depth::spans);
  CHECK(cluster.take<monitor::Poll>(1).at(0).record);
  cluster.both_answer();
  cluster.pass(Observer::lease_ns);
  CHECK_FALSE(cluster.take<monitor::Poll>(1).back().record);
  CHECK_FALSE(cluster.observer.wants_ticks());
}

TEST_CASE("a look says since when the workers have recorded without a break") {
  Observed cluster;
  const auto recorded_from_ns = [&] {
    cluster.both_answer();
    cluster.look(Depth::spans);
    cluster.both_answer();
    return cluster.snapshot->recorded.value().from_ns;
  };
  CHECK(recorded_from_ns() == 1000);
  cluster.pass(Observer::tick_ns);
  CHECK(recorded_from_ns() == 1000);
  cluster.pass(Observer::lease_ns);
  CHECK(recorded_from_ns() == cluster.now_ns);
}

TEST_CASE("unfinished work is its worker's until the next sample, and is not kept as a span") {
  Observed cluster;
  cluster.pass(long_work_ns);
  cluster.look(Depth::spans);
  const auto span = unfinished_span(Activity::task, 1000, cluster.now_ns);
  for (const LinkId link : {1, 2})
    cluster.hear(link, monitor::Sample{.clock_ns = cluster.now_ns, .timeline = {{"f"}, {span}}});
  const auto running = cluster.snapshot->workers.at(0).running.at(0);
  CHECK(std::tie(running.name, running.start_ns) == std::tuple("f", 1000));
  CHECK(cluster.snapshot->timeline.spans.empty());
  cluster.look(Depth::spans);
  cluster.both_answer();
  CHECK(cluster.snapshot->workers.at(0).running.empty());
}

TEST_CASE("a frozen worker is polled once, and does not hold a look up") {
  Observed cluster;
  cluster.look(Depth::spans);
  while (!cluster.snapshot) {
    cluster.hear(2, monitor::Sample{});
    cluster.pass(Observer::tick_ns);
  }
  CHECK(cluster.take<monitor::Poll>(1).size() == 1);
  CHECK(cluster.snapshot->workers.at(0).silent);
  CHECK_FALSE(cluster.snapshot->workers.at(1).silent);
}

TEST_CASE("progress adds up the parts of a run") {
  Observed cluster;
  cluster.plan(1, 10);
  cluster.plan(2, 20);
  cluster.observer.received(1, msg::RunDone{5}, 0);
  cluster.hear(client, monitor::AskProgress{});
  cluster.hear(1, monitor::Sample{});
  cluster.hear(2, monitor::Sample{.runs = {{5, 16}, {6, 1}}});
  const auto progress = cluster.take<monitor::Progress>(client).at(0);
  CHECK(std::pair(progress.done, progress.total) == std::pair<std::int64_t, std::int64_t>(14, 30));

  cluster.observer.received(2, msg::RunDone{5}, 0);
  cluster.look(Depth::counters);
  cluster.both_answer();
  CHECK(cluster.snapshot->runs.empty());
  CHECK(cluster.snapshot->counts.graphs_finished == 1);
}

TEST_CASE("a trace moves another machine's spans onto the scheduler's clock, and outlasts a worker") {
  Observed cluster;
  cluster.hear(client, monitor::Ask{monitor::Question::start_trace});
  CHECK(cluster.sent[client].empty());
  cluster.both_answer();
  CHECK(cluster.take<monitor::Findings>(client).size() == 1);

  cluster.pass(100);
  const auto at = [](std::int64_t ns) { return monitor::Sample{.clock_ns = ns, .timeline = {{"x"}, {{ns - 30, ns}}}}; };
  cluster.now_ns += 10;
  cluster.hear(1, at(1105));
  cluster.hear(2, at(777'000));
  cluster.hear(client, monitor::Ask{monitor::Question::stop_trace});
  cluster.hear(1, monitor::Sample{.clock_ns = cluster.now_ns});
  cluster.observer.lost(2, {Errc::connection_lost, "gone"}, cluster.now_ns);
  const auto spans = cluster.take<monitor::Findings>(client).at(0).timeline.spans;
  REQUIRE(spans.size() == 2);
  CHECK(spans[0].end_ns == 1105);
  CHECK((spans[1].end_ns >= 1100 && spans[1].end_ns <= 1110));
  CHECK_FALSE(cluster.observer.wants_ticks());
}

TEST_CASE("a trace ends with its client") {
  Observed cluster;
  cluster.hear(client, monitor::Ask{monitor::Question::start_trace});
  cluster.both_answer();
  cluster.observer.lost(client, {Errc::connection_lost, "gone"}, cluster.now_ns);
  CHECK_FALSE(cluster.take<monitor::Poll>(1).back().record);
}

TEST_CASE("only the latest errors are kept, cut short, and a dismissed worker is none") {
  Observed cluster;
  for (int i = 0; i < 100; ++i)
    cluster.observer.sent(client, msg::Failed{1, {Errc::io, std::to_string(i) + std::string(9999, 'x')}}, 0);
  cluster.observer.sent(1, msg::Dismiss{}, 0);
  for (const LinkId link : {2, 1}) cluster.observer.lost(link, {Errc::connection_lost, "reset"}, 0);
  cluster.look(Depth::counters);
  const auto& errors = cluster.snapshot->errors;
  CHECK(errors.size() == Observer::max_errors);
  CHECK(errors.front().text == "51" + std::string(Observer::max_error_bytes - 2, 'x') + "...");
  CHECK(errors.back().text.starts_with("worker-2"));
  CHECK(cluster.snapshot->counts.errors == 101);
}

TEST_CASE("a cause that fails many calls is one error with a count, and hides no other") {
  Observed cluster;
  cluster.observer.sent(client, msg::Failed{1, {Errc::io, "rare"}}, 0);
  for (RequestId call = 2; call < 202; ++call) cluster.observer.sent(client, msg::Failed{call, {Errc::io, "usual"}}, 0);
  cluster.look(Depth::counters);
  cluster.both_answer();
  const auto& errors = cluster.snapshot->errors;
  REQUIRE(errors.size() == 2);
  CHECK((errors[0].text == "rare" && errors[0].count == 1));
  CHECK((errors[1].text == "usual" && errors[1].count == 200));
}

}  // namespace shoal
