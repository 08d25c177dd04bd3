#include "dashboard/history.hpp"

#include <catch2/catch_test_macros.hpp>

namespace shoal::test {
namespace {

using Gaps = std::vector<Stretch>;
constexpr auto block = History::block_spans;

Snapshot one_each_nanosecond(std::int64_t from_ns, std::int64_t to_ns) {
  Snapshot snapshot{.timeline = {{"w"}}, .recorded = Stretch{0, 100 * block}};
  for (auto ns = from_ns; ns < to_ns; ++ns) snapshot.timeline.spans.push_back({ns, ns + 1});
  return snapshot;
}

}  // namespace

TEST_CASE("time in which nobody looked is a gap, and idle time is not") {
  History history;
  CHECK(history.gaps({100, 100}) == Gaps{{0, 100}});
  for (const Stretch stretch : {Stretch{10, 20}, {10, 30}, {60, 200}}) history.add({.recorded = stretch});
  CHECK(history.gaps({100, 100}) == Gaps{{0, 10}, {30, 60}});
  CHECK(history.gaps({25, 40}) == Gaps{{30, 40}});
  CHECK(history.gaps({20, 100}).empty());
}

TEST_CASE("time whose spans were dropped is a gap, and they are counted") {
  History history(2 * block);
  history.add(one_each_nanosecond(0, 2 * block));
  CHECK(history.gaps({2 * block, 2 * block}).empty());
  history.add(one_each_nanosecond(2 * block, 5 * block));
  CHECK(history.dropped() == 3 * block);
  CHECK(history.gaps({5 * block, 5 * block}) == Gaps{{0, 3 * block}});

  auto incomplete = one_each_nanosecond(6 * block, 7 * block);
  incomplete.timeline.dropped = 5;
  history.add(incomplete);
  CHECK(history.dropped() == 4 * block + 5);
  CHECK(history.gaps({2 * block, 7 * block}) == Gaps{{5 * block, 6 * block}});
}

TEST_CASE("a window reads little more than its own spans, even one that came out of order") {
  History history(10 * block + 7);
  history.add(one_each_nanosecond(0, 20 * block));
  CHECK(std::ssize(history.spans_after(0)) == 10 * block + 7);
  CHECK(std::ssize(history.spans_after(19 * block - 1)) == 2 * block);
  CHECK(history.spans_after(20 * block).empty());
  history.add(one_each_nanosecond(15 * block, 15 * block + 1));
  CHECK(history.latest_end_ns() == 20 * block);
  CHECK(history.draw({1, 15 * block + 1, 10})->by_name.at(0).second.spans == 3);  // one starts as the window ends
}

TEST_CASE("a picture is drawn again only when its window or the spans change") {
  History history;
  history.add(one_each_nanosecond(0, 10));
  const auto first = history.draw({20, 20, 5});
  history.add(one_each_nanosecond(10, 10));
  CHECK(history.draw({20, 20, 5}) == first);
  history.add(one_each_nanosecond(10, 12));
  CHECK(history.draw({20, 20, 5})->by_name.at(0).second.spans == 12);
  CHECK(history.draw({20, 20, 4})->columns == 4);
}

}  // namespace shoal::test
