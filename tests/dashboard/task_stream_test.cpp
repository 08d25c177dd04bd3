#include "dashboard/task_stream.hpp"

#include "dashboard/state_json.hpp"
#include "tests/support/errors.hpp"

namespace shoal {

TEST_CASE("a span log keeps the latest spans, and counts the others") {
  SpanLog log(3);
  for (std::int64_t i = 0; i < 5; ++i) log.add({.start_ns = i, .end_ns = i + 1}, "w", i % 2 == 0 ? "even" : "odd");
  SpanLog merged;
  merged.add({}, "other", "odd");
  merged.add(log.take(), 100);
  CHECK(log.spans().empty());
  const auto timeline = merged.take();
  CHECK(timeline.dropped == 2);
  REQUIRE(timeline.spans.size() == 4);
  CHECK(timeline.spans[2].start_ns == 103);
  CHECK(timeline.spans[2].name == timeline.spans[0].name);
  CHECK(timeline.names[timeline.spans[2].worker] == "w");
}

TEST_CASE("a span log bounds the number and the length of its names") {
  SpanLog log(1);
  log.add({}, "w", std::string(1 << 20, 'x'));
  CHECK(log.names().back().size() == SpanLog::max_name_bytes);
  for (std::size_t i = 0; i < SpanLog::max_names + 10; ++i) log.add({}, "w", std::to_string(i));
  CHECK(log.names().size() == SpanLog::max_names);
  CHECK(log.names()[log.spans().back().name] == "(other)");
}

TEST_CASE("a timeline whose spans are out of range is refused") {
  validate(Timeline{{"w"}, {{1, 2}}});
  for (const Span& span : {Span{2, 1}, Span{.name = 1}, Span{.worker = 1}, Span{.activity = Activity{9}}}) {
    CHECK_FAILS(invalid_argument, "out of range", validate(Timeline{{"w"}, {span}}));
  }
}

TEST_CASE("the stream draws a long span as one bar, and merges brief ones") {
  SpanLog log;
  log.add({.start_ns = 0, .end_ns = 50}, "w", "too old");
  log.add({.start_ns = 60, .end_ns = 140, .size_bytes = 8, .tasks = 2}, "w", "long");
  log.add({.start_ns = 171, .end_ns = 172, .tasks = 1}, "w", "brief");
  log.add({.start_ns = 172, .end_ns = 176, .tasks = 1}, "w", "longer");
  log.add({.start_ns = 190, .end_ns = 200, .activity = Activity::transfer}, "w", "to v");
  const auto stream = draw_stream(log.spans(), {.length_ns = 100, .columns = 10});
  CHECK(stream.end_ns == 200);
  REQUIRE(stream.lanes.size() == 2);
  const auto& bars = stream.lanes[0].bars;
  REQUIRE(bars.size() == 2);
  CHECK(std::tuple(bars[0].first_column, bars[0].columns, bars[0].total.busy_ns) == std::tuple(0, 4, 40));
  CHECK(std::tuple(bars[1].first_column, bars[1].columns, bars[1].total.tasks) == std::tuple(7, 1, 2));
  CHECK(log.names()[bars[1].total.name] == "longer");
  REQUIRE(stream.by_name.size() == 4);
  CHECK(log.names()[stream.by_name[0].second.name] == "long");
  CHECK(stream.by_name[1].first == Activity::transfer);

  CHECK(draw_stream(log.spans(), {.length_ns = 10, .end_ns = 55, .columns = 10}).lanes.at(0).bars.at(0).columns == 5);
}

TEST_CASE("a million spans on many workers make a small state, and all are counted") {
  Timeline timeline{{"add"}};
  for (int worker = 0; worker < 256; ++worker) timeline.names.push_back("worker-" + std::to_string(worker));
  for (std::uint32_t i = 0; i < 1'000'000; ++i) {
    const auto start_ns = std::int64_t{i} * 1000;
    timeline.spans.push_back({.start_ns = start_ns, .end_ns = start_ns + 900, .tasks = 1, .worker = 1 + i % 256});
  }
  SpanLog log;
  log.add(timeline);
  const Window window{.length_ns = 1'000'000'000, .columns = 4000};
  std::int64_t tasks = 0;
  for (const auto& lane : draw_stream(log.spans(), window).lanes) {
    for (const auto& bar : lane.bars) tasks += bar.total.tasks;
  }
  CHECK(tasks == 1'000'000);
  CHECK(state_json({}, log, window).size() < 2'000'000);
}

}  // namespace shoal
