#include "client/progress_bar.hpp"
#include "client/trace_file.hpp"
#include "dashboard/metrics.hpp"
#include "dashboard/state_json.hpp"
#include "tests/support/shell.hpp"

#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

namespace shoal::test {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr const char* awkward = "a\"b\\c\n\xff";
constexpr const char* awkward_as_utf8 = "a\"b\\c\n\uFFFD";

Snapshot two_workers() {
  return {.workers = {{"w0", awkward, "CPU", {1, 100, 2, 3, 4}, {{"w0", "w1", "tcp", 500, second / 2}}},
                      {.name = "w1", .silent = true}},
          .runs = {{7, {3, 10}}},
          .errors = {{0, awkward}}};
}

}  // namespace

TEST_CASE("a progress bar off a terminal prints plain lines, ever more rarely") {
  ProgressBar bar("shoal", "tasks", {}, 0);
  CHECK(bar.update(1, 1000, second / 2).empty());
  CHECK(bar.update(0, 1000, second) == "shoal: 0% 0/1000 tasks\n");
  CHECK(bar.update(250, 1000, 100 * second) == "shoal: 25% 250/1000 tasks, 2.5/s, 5 min 0 s left\n");
  CHECK(bar.update(300, 1000, 120 * second).empty());
  CHECK(bar.abandon().empty());
  CHECK(bar.finish(1000, 4000 * second) == "shoal: 100% 1000/1000 tasks, 0.2/s, took 1 h 6 min\n");
  CHECK(bar.finish(0, 0) == "shoal: 100% 0/0 tasks, took 0.0 s\n");
}

TEST_CASE("a progress bar on a terminal redraws one line that fits") {
  ProgressBar bar("shoal", "tasks", 57, 0);
  CHECK(bar.abandon().empty());
  CHECK(bar.update(500, 1000, second) == "\rshoal [#####     ] 50% 500/1000 tasks, 500/s, 1.0 s left\x1b[K");
  CHECK(bar.abandon() == "\n");
  CHECK(ProgressBar("shoal", "tasks", 10, 0).update(1, 2, second) == "\rshoal 50%\x1b[K");
}

TEST_CASE("metrics give each tier and pair, and escape their labels") {
  const auto text = metrics_text(two_workers());
  for (const std::string line :
       {"shoal_workers 2", "shoal_graph_tasks_left 7", "# TYPE shoal_worker_tasks_total counter",
        R"(shoal_worker_up{worker="w0",host="a\"b\\c??",device="CPU"} 1)",
        R"(shoal_worker_up{worker="w1",host="",device=""} 0)",
        R"(shoal_worker_memory_bytes{worker="w0",tier="disk"} 3)",
        R"(shoal_transfer_bytes_total{from="w0",to="w1"} 500)",
        R"(shoal_transfer_seconds_total{from="w0",to="w1"} 0.5)"}) {
    CAPTURE(line);
    CHECK(contains(text, "\n" + line + "\n"));
  }
  CHECK_FALSE(contains(text, R"(limit_bytes{worker="w1"})"));
}

TEST_CASE("the page's state is JSON whatever bytes the names hold") {
  SpanLog history;
  history.add({0, 5}, "w0", awkward);
  const auto state = nlohmann::json::parse(state_json(two_workers(), history, {}));
  CHECK(state["errors"][0]["text"].get<std::string>() == awkward_as_utf8);
  CHECK(state["stream"]["totals"][0]["name"].get<std::string>() == awkward_as_utf8);
  CHECK(state["pairs"][0]["bandwidth"].get<double>() == 1000);
}

TEST_CASE("a trace puts overlapping spans on tracks of their own") {
  SpanLog log;
  log.add({5000, 6500, 8, 0, Activity::transfer}, "w0", "third");
  log.add({1000, 5000, 8, 0, Activity::transfer}, "w0", awkward);
  log.add({2000, 3000, 8, 0, Activity::transfer}, "w0", "second");
  const TempFolder folder;
  ReplacementFile file(folder.path() / "trace.json", 0666);
  write_trace(file, log.take());
  file.commit();

  const auto trace = nlohmann::json::parse(read_file(folder.path() / "trace.json"));
  std::map<std::string, nlohmann::json> events;
  for (const auto& event : trace["traceEvents"]) events[event["name"]] = event;
  const auto track = [&](const char* name) { return events.at(name)["tid"].get<int>(); };
  CHECK(track(awkward_as_utf8) != track("second"));
  CHECK(track(awkward_as_utf8) == track("third"));
  CHECK(events.at("third")["ts"].get<double>() == 4);
  CHECK(events.at("third")["dur"].get<double>() == 1.5);
  CHECK(events.at("process_name")["args"]["name"].get<std::string>() == "w0");
}

}  // namespace shoal::test
