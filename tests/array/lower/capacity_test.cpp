// The workers and their memory decide how work is cut into tasks, and change no bit.
#include "tests/support/killing.hpp"
#include "tests/support/test_cluster.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace shoal::test {
namespace {

Ints shuffled(std::int64_t count) {
  Ints indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  std::ranges::shuffle(indexes, std::mt19937(1));
  return indexes;
}

Ints count_of_differences(const TestCluster& on, const Array& a, const Array& b) {
  return on.ints(count_nonzero(a != b));
}

}  // namespace

TEST_ON_BOTH_DEVICES("an exchange works on an array of four times the memory") {
  for (const int workers : {1, 2}) {
    const TestCluster on({.device = device, .n_workers = workers, .device_memory_limit = (8 << 20) / workers});
    const auto rows = on.client.persist(counting({2048, 2048}, {8, -1}));
    const auto columns = on.client.persist(rows.rechunk({-1, 8}));
    const auto index = arange(2048, {.chunks = 8});
    CHECK(count_of_differences(on, columns, arange(2048)[{Slice{}, newaxis}] * 2048 + index) == Ints{0});
    CHECK(count_of_differences(on, columns.reshape({4096, 1024}), counting({4096, 1024}, {16, -1})) == Ints{0});
    const auto order = shuffled(2048);
    CHECK(on.ints(take(rows, order, 0).min(1) / 2048) == order);
  }
}

TEST_ON_BOTH_DEVICES("a shuffled take is right for any number of chunks and workers") {
  const auto order = shuffled(60'000);
  for (const int workers : {1, 3}) {
    const TestCluster on(device, workers);
    for (const int chunk : {100, 7000, 60'000}) {
      const auto x = arange(60'000, {.chunks = chunk});
      CHECK(on.ints(take(x, order)) == order);
      CHECK(on.ints(take(x, {59'999, 0, 0, 31'000})) == Ints{59'999, 0, 0, 31'000});
    }
    CHECK(on.client.explain(take(RandomState(1).normal(0, 1, {10'000}, {.chunks = 100}), {0, 9999})).tasks < 8);
  }
}

TEST_CASE("an exchange survives a lost worker") {
  const TestCluster on(DeviceKind::cpu, 3);
  const auto rows = on.client.persist(counting({1500, 1500}, {10, -1}));
  const auto is_right = [&] {
    return count_of_differences(on, rows.rechunk({-1, 10}), counting({1500, 1500}, {-1, 10})) == Ints{0};
  };
  const auto is_under_way = [&] { return on.total(&WorkerInfo::bytes_sent_to_workers) > 50'000'000; };
  CHECK(survives_lost_worker(on.client, is_right, is_under_way));
}

TEST_ON_BOTH_DEVICES("a task holds fewer chunks rather than be refused, and its bits stay the same") {
  const auto results_on = [](const TestCluster& on) {
    // Each chunk has 500 kB.
    const auto drawn = [&](int seed, const Shape& shape) {
      return on.client.persist(RandomState(seed).normal(0, 1, shape, {.chunks = 250}));
    };
    const auto a = drawn(0, {1000, 1000});
    auto total = a;
    for (int seed = 1; seed < 9; ++seed) total = total * 0.5 + drawn(seed, {1000, 1000});
    const auto tall = drawn(9, {5000, 250});
    const std::vector arrays{total,
                             a + roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1),
                             matmul(a, total),
                             matmul(a.T(), a),
                             matmul(tall.T(), 2 * tall),
                             tall.reshape({20, 62'500}).sum(0),
                             tall.reshape({20, 62'500}).argmax(0),
                             cumulative_sum(tall.reshape({20, 62'500}), 0),
                             a.rechunk({1000, 50})};
    std::vector<Reals> values;
    values.reserve(arrays.size());
    for (const auto& array : arrays) values.push_back(on.reals(array));
    return values;
  };
  const auto expected = results_on({device, 1});
  for (const int workers : {1, 3})
    CHECK(results_on(TestCluster({.device = device, .n_workers = workers, .device_memory_limit = 3'100'000})) ==
          expected);
}

}  // namespace shoal::test
