#include "dashboard/task_stream.hpp"

#include <catch2/catch_test_macros.hpp>

namespace shoal::test {

TEST_CASE("the stream draws a long span as one bar, and merges brief ones") {
  SpanLog log;
  log.add({.start_ns = 0, .end_ns = 50}, "w", "too old");
  log.add({.start_ns = 60, .end_ns = 140, .size_bytes = 8, .tasks = 2}, "w", "long");
  log.add({.start_ns = 171, .end_ns = 172, .tasks = 1}, "w", "brief");
  log.add({.start_ns = 172, .end_ns = 176, .tasks = 1}, "w", "longer");
  log.add({.start_ns = 190, .end_ns = 200, .activity = Activity::transfer}, "w", "to v");
  const auto stream = draw_stream(log.spans(), {.length_ns = 100, .end_ns = 200, .columns = 10});
  REQUIRE(stream.rows.size() == 2);
  const auto& bars = stream.rows[0].bars;
  REQUIRE(bars.size() == 2);
  CHECK(std::tuple(bars[0].first_column, bars[0].columns, bars[0].total.busy_ns) == std::tuple(0, 4, 40));
  CHECK(std::tuple(bars[1].first_column, bars[1].columns, bars[1].total.tasks) == std::tuple(7, 1, 2));
  CHECK(log.names()[bars[1].total.name] == "longer");
  REQUIRE(stream.by_name.size() == 4);
  CHECK(log.names()[stream.by_name[0].second.name] == "long");
  CHECK(stream.by_name[1].first == Activity::transfer);

  CHECK(draw_stream(log.spans(), {.length_ns = 10, .end_ns = 55, .columns = 10}).rows.at(0).bars.at(0).columns == 5);
}

TEST_CASE("spans that overlap count once in the time of their kind of work") {
  SpanLog log;
  for (int i = 0; i < 30; ++i) log.add({.start_ns = 10 + i, .end_ns = 50, .activity = Activity::transfer}, "w", "to v");
  log.add({.start_ns = 70, .end_ns = 80, .activity = Activity::transfer}, "w", "to v");
  const auto stream = draw_stream(log.spans(), {.length_ns = 100, .end_ns = 100, .columns = 10});
  REQUIRE(stream.by_name.size() == 1);
  CHECK(stream.by_name[0].second.busy_ns == 50);
}

}  // namespace shoal::test
