// Joins and group-bys against plain loops over the same values. tests/differential compares all types with pandas.
#include "tests/support/test_cluster.hpp"

#include <boost/asio/use_future.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace shoal::test {
namespace {

using Pairs = std::vector<std::array<std::int64_t, 2>>;

// Spreads small keys over all 64 bits, and keeps distinct ones distinct.
constexpr std::int64_t scatter = 0x2545F4914F6CDD1D;

// A column "key", and the row numbers.
DataFrame numbered(const Array& keys, const std::string& name) {
  return DataFrame({{"key", keys}, {name, arange(keys.size())}});
}

Array random_keys(std::uint64_t seed, std::int64_t rows, std::int64_t distinct, double hot_share = 0) {
  RandomState random(seed);
  const auto chunks = rows / 7 + 1;
  return where(random.uniform(0, 1, {rows}, {.chunks = chunks}) < hot_share, 1,
               random.integers(0, distinct, {rows}, {.chunks = chunks}));
}

// The row numbers of both sides, with -1 for none, in the order of a left join. Unmatched right rows come last.
Pairs joined_by_hand(const Ints& left, const Ints& right, Join how) {
  std::multimap<std::int64_t, std::int64_t> rows;
  for (std::int64_t row = 0; row < std::ssize(right); ++row) rows.emplace(right[row], row);
  Pairs pairs;
  for (std::int64_t row = 0; row < std::ssize(left); ++row) {
    const auto [first, end] = rows.equal_range(left[row]);
    for (auto match = first; match != end; ++match) pairs.push_back({row, match->second});
    if (first == end && (how == Join::left || how == Join::outer)) pairs.push_back({row, -1});
  }
  const std::set<std::int64_t> keys(left.begin(), left.end());
  for (std::int64_t row = 0; row < std::ssize(right) && (how == Join::right || how == Join::outer); ++row) {
    if (!keys.contains(right[row])) pairs.push_back({-1, row});
  }
  return pairs;
}

Pairs pairs_of(const TestCluster& on, const DataFrame& joined) {
  const auto host = on.client.compute(joined.select({"l", "r"}).fillna(-1));
  const auto [left, right] = std::pair(host["l"].to_vector<std::int64_t>(), host["r"].to_vector<std::int64_t>());
  Pairs pairs;
  for (std::size_t row = 0; row < left.size(); ++row) pairs.push_back({left[row], right[row]});
  return pairs;
}

void check_joins(const TestCluster& on, const Array& left, const Array& right) {
  for (const auto how : {Join::inner, Join::left, Join::right, Join::outer}) {
    CAPTURE(how, left.size(), right.size());
    auto found = pairs_of(on, on.client.merge(numbered(left, "l"), numbered(right, "r"), {.how = how}));
    auto expected = joined_by_hand(on.ints(left), on.ints(right), how);
    if (how == Join::right || how == Join::outer || left.size() < right.size()) {
      std::ranges::sort(found);
      std::ranges::sort(expected);
    }
    CHECK((found == expected));
  }
}

std::int64_t received_bytes(const TestCluster& on) { return on.total(&WorkerInfo::bytes_received_from_workers); }

}  // namespace

TEST_ON_BOTH_DEVICES("every kind of join gives the pairs of a plain loop") {
  const TestCluster on(device, GENERATE(1, 3));
  const auto distinct = arange(20'000, {.chunks = 3000}) * 2;
  check_joins(on, random_keys(1, 30'000, 50'000) * scatter, distinct * scatter);
  check_joins(on, random_keys(2, 30'000, 20'000), random_keys(3, 20'000, 30'000));
  check_joins(on, random_keys(4, 30'000, 50'000, 0.9), distinct + 1);
  check_joins(on, arange(3, 70), random_keys(5, 70'000, 50, 0.9));
  check_joins(on, arange(0), arange(5));
  check_joins(on, arange(5), arange(0));
}

TEST_ON_BOTH_DEVICES("a join on several keys of 64 bits tells all their combinations apart") {
  const TestCluster on(device, 2);
  const auto split = [](const Array& keys, const std::string& name) {
    return numbered(keys % 30 * scatter, name)
        .assign("b", floor_divide(keys, 30) % 30 * scatter)
        .assign("c", floor_divide(keys, 900) * scatter);
  };
  const auto [left, right] = std::pair(random_keys(1, 30'000, 40'000), random_keys(2, 20'000, 27'000));
  CHECK((pairs_of(on, on.client.merge(split(left, "l"), split(right, "r"), {.how = Join::left})) ==
         joined_by_hand(on.ints(left), on.ints(right), Join::left)));
}

TEST_ON_BOTH_DEVICES("a group-by gives the groups of a plain loop, for narrow and wide keys, few and many") {
  const TestCluster on(device, GENERATE(1, 3));
  const auto rare = random_keys(4, 300'000, 5000, 0.99);  // a sample misses most of these
  for (const auto& keys : {random_keys(1, 40'000, 100) - 7, random_keys(2, 40'000, 20'000, 0.9),
                           random_keys(3, 40'000, 900'000).rechunk(1000) * scatter, rare * scatter}) {
    const auto found = on.client.compute(on.client.groupby(numbered(keys, "row"), "key",
                                                           {{"row", Aggregate::sum},
                                                            {"row", Aggregate::size, "size"},
                                                            {"row", Aggregate::max, "max"},
                                                            {"row", Aggregate::median, "median"}}));
    std::map<std::int64_t, Ints> groups;
    for (std::int64_t row = 0; const auto key : on.ints(keys)) groups[key].push_back(row++);
    std::map<std::string, Ints> expected;
    Reals medians;
    for (const auto& [key, rows] : groups) {
      expected["key"].push_back(key);
      expected["row"].push_back(std::reduce(rows.begin(), rows.end()));
      expected["size"].push_back(std::ssize(rows));
      expected["max"].push_back(rows.back());
      medians.push_back(static_cast<double>(rows[(rows.size() - 1) / 2] + rows[rows.size() / 2]) / 2);
    }
    CAPTURE(groups.size());
    for (const auto& [name, values] : expected) CHECK((found[name].to_vector<std::int64_t>() == values));
    CHECK((found["median"].to_vector<double>() == medians));
  }
}

TEST_ON_BOTH_DEVICES("a shuffle keeps every row, and puts each key in one partition") {
  const TestCluster on(device, 2);
  const auto keys = random_keys(1, 20'000, 300);
  const auto all_keys = on.ints(keys);
  for (const std::int64_t count : {2, 7, 500}) {
    const auto shuffled = on.client.shuffle(numbered(keys, "row"), "key", {.npartitions = count});
    REQUIRE(shuffled.npartitions() == count);
    auto rows = on.ints(shuffled["row"]);
    const auto moved_keys = on.ints(shuffled["key"]);
    std::set<std::pair<std::int64_t, std::int64_t>> homes;
    Ints expected_keys;
    const auto lengths = shuffled["row"].chunks()[0];
    for (std::int64_t partition = 0; partition < count; ++partition) {
      for (auto left = lengths[partition]; left > 0; --left)
        homes.emplace(expected_keys.emplace_back(all_keys[rows[expected_keys.size()]]), partition);
    }
    CHECK((moved_keys == expected_keys));
    CHECK(homes.size() == 300);
    std::ranges::sort(rows);
    CHECK((rows == on.ints(arange(20'000))));
  }
}

TEST_CASE("the workers and their memory change neither the rows nor the partitions of a join, nor a group's bits") {
  const auto run = [](const ClusterOptions& options) {
    const TestCluster on(options);
    const auto left = numbered(random_keys(1, 90'000, 60'000).rechunk(6000) * scatter, "l");
    const auto joined = on.client.merge(left, numbered(random_keys(2, 70'000, 60'000).rechunk(6000) * scatter, "r"));
    const auto groups = on.client.groupby(joined.assign("x", sqrt(joined["r"])), "key", {{"x", Aggregate::var}});
    return std::tuple(pairs_of(on, joined), on.reals(groups.fillna(0)["x"]), joined["l"].chunks(),
                      groups["x"].chunks());
  };
  CHECK((run({.device = DeviceKind::cpu, .n_workers = 1}) ==
         run({.device = DeviceKind::cpu, .n_workers = 3, .device_memory_limit = 2 << 20})));
}

TEST_CASE("a join moves a small side, whichever it is, and never a column that nobody uses") {
  const TestCluster on(DeviceKind::cpu, 3);
  const auto large = on.client.persist(numbered(random_keys(1, 700'000, 900), "l"));
  const auto small = on.client.persist(numbered(arange(1000), "r"));
  for (const auto how : {Join::inner, Join::outer}) {
    const auto before = received_bytes(on);
    CHECK(on.client.persist(on.client.merge(large, small, {.how = how})).size() >= 700'000);
    CHECK(on.client.persist(on.client.merge(small, large, {.how = how})).size() >= 700'000);
    CHECK(received_bytes(on) - before < 700'000);
  }
  const auto unusable = large.assign("never", take(arange(3), large["key"]));
  const auto joined = on.client.merge(unusable, unusable.rename({{"l", "r"}}), {.left_on = "l", .right_on = "r"});
  CHECK(on.ints((joined["key_x"] == joined["key_y"]).all()) == Ints{1});
  CHECK_FAILS(invalid_argument, "out of range", on.ints(joined["never_y"].sum()));
}

TEST_CASE("a key with 90% of the rows sends no worker more than the others") {
  const TestCluster on(DeviceKind::cpu, 4);
  constexpr std::int64_t rows = 800'000;
  const auto hot = on.client.persist(numbered(random_keys(1, rows, rows, 0.9).rechunk(rows / 8), "l"));
  const auto even = on.client.persist(numbered(arange(rows, {.chunks = rows / 8}), "r"));
  const auto received_by = [&](const DataFrame& left, const DataFrame& right) {
    const auto before = on.client.info().workers;
    CHECK(on.client.persist(on.client.merge(left, right)).size() == rows);
    Ints bytes;
    for (const auto& worker : on.client.info().workers)
      bytes.push_back(worker.bytes_received_from_workers - before[bytes.size()].bytes_received_from_workers);
    return bytes;
  };
  for (const auto& bytes : {received_by(hot, even), received_by(even, hot)}) {
    CAPTURE(bytes);
    CHECK(std::ranges::max(bytes) < std::reduce(bytes.begin(), bytes.end()) / 2);
  }
}

TEST_CASE("the calls for frames have async forms, and name what is wrong with their arguments") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto frame = numbered(arange(6) % 2, "row").assign("text", "a");
  const auto future = boost::asio::use_future;
  CHECK(on.client.async_filter(frame, frame["row"] > 1, future).get().size() == 4);
  CHECK(on.client.async_merge(frame, frame, {.on = "key"}, future).get().size() == 18);
  CHECK(on.client.async_drop_duplicates(frame, future).get().size() == 6);
  CHECK_FAILS(invalid_argument, "no column \"z\"", on.client.async_value_counts(frame, "z", future).get());
  CHECK_FAILS(invalid_argument, "must be 6 bools, not 6 of type int64", on.client.filter(frame, frame["row"]));
  CHECK_FAILS(invalid_argument, "\"key\" and \"text\"",
              on.client.merge(frame, frame, {.left_on = "key", .right_on = "text"}));
  CHECK_FAILS(invalid_argument, "set other suffixes",
              on.client.merge(frame, frame, {.on = "key", .suffixes = {"", ""}}));
  CHECK_FAILS(invalid_argument, "\"text\" is of type string, which has no mean",
              on.client.groupby(frame, "key", {{"text", Aggregate::mean}}));
  CHECK_FAILS(invalid_argument, "give the max another name",
              on.client.groupby(frame, "key", {{"row", Aggregate::min}, {"row", Aggregate::max}}));
}

}  // namespace shoal::test
