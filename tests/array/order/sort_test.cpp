#include "tests/support/closeness.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>

namespace shoal::test {
namespace {

// For each line of row-major values.
Ints stable_order(const Reals& values, std::int64_t length, bool descending) {
  Ints order(values.size());
  for (std::int64_t first = 0; first < std::ssize(values); first += length) {
    const auto line = std::span(order).subspan(first, length);
    std::iota(line.begin(), line.end(), 0);
    std::ranges::stable_sort(line, [&](auto i, auto j) {
      const auto [a, b] = std::pair(values[first + i], values[first + j]);
      return !std::isnan(a) && (std::isnan(b) || (descending ? a > b : a < b));
    });
  }
  return order;
}

void check_sort(const TestCluster& on, const Array& a, int axis, bool descending) {
  CAPTURE(to_string(a), axis, descending);
  const auto length = a.shape()[axis];
  const auto values = on.reals(moveaxis(a, axis, -1));
  const auto order = stable_order(values, length, descending);
  CHECK(std::ranges::equal(on.ints(moveaxis(argsort(a, {.axis = axis, .descending = descending}), axis, -1)), order));
  const auto sorted = on.reals(moveaxis(sort(a, {.axis = axis, .descending = descending}), axis, -1));
  std::int64_t wrong = 0;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const auto expected = values[i / length * length + order[i]];
    const bool is_same = sorted[i] == expected && std::signbit(sorted[i]) == std::signbit(expected);
    wrong += is_same || (std::isnan(expected) && std::isnan(sorted[i])) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

// Many ties, both zeros, and for floats some NaN.
Array awkward(const Shape& shape, const Chunks& chunks, DType dtype) {
  const auto values = round(noise(shape, chunks) * 20);
  if (!isdtype(dtype, "real floating")) return values.astype(DType::int32).astype(dtype);
  return where(values == 7, NAN, values).astype(dtype);
}

}  // namespace

TEST_ON_BOTH_DEVICES("a sort is stable in both directions, for every real dtype") {
  const TestCluster on(device, 1);
  for (const auto dtype : {DType::boolean, DType::int8, DType::uint16, DType::int32, DType::uint32, DType::int64,
                           DType::float16, DType::bfloat16, DType::float32, DType::float64}) {
    for (const bool descending : {false, true}) check_sort(on, awkward({7, 300}, {3, 64}, dtype), 1, descending);
  }
  const std::vector<std::uint64_t> large{UINT64_MAX, 3, 1ULL << 63U, 0};
  CHECK(on.ints(argsort(from_array(large, {4}))) == Ints{3, 1, 2, 0});
}

TEST_ON_BOTH_DEVICES("lines of any length are sorted within their chunks") {
  const TestCluster on(device, 1);
  for (const auto dtype : {DType::float32, DType::float64, DType::int64}) {
    for (const std::int64_t length : {1, 2, 5, 33, 257, 2048, 2049, 4097, 16385, 70001})
      check_sort(on, awkward({length, length < 3000 ? 70 : 3}, -1, dtype), 0, false);
    check_sort(on, awkward({600'000}, -1, dtype), 0, true);
  }
}

TEST_ON_BOTH_DEVICES("keys that span all of int64 are ordered by their lowest bits too") {
  const TestCluster on(device, 1);
  Ints keys{INT64_MAX, INT64_MIN + 1, INT64_MAX - 1, INT64_MIN, INT64_MAX};
  for (std::int64_t i = 0; i < 3000; ++i) keys.push_back((i % 7 - 3) * (std::int64_t{1} << 60) + i * 37 % 101);
  for (int round = 0; round < 2; ++round) {
    Ints order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t at) { return keys[at]; });
    CHECK(on.ints(argsort(from_array(keys, {std::ssize(keys)}, {.chunks = -1}))) == order);
    // The second round has nothing to move.
    std::ranges::sort(keys);
  }
}

TEST_ON_BOTH_DEVICES("lines that span workers are sorted, however skewed") {
  const TestCluster on(device, 3);
  for (const bool descending : {false, true}) {
    check_sort(on, awkward({30'011}, 1000, DType::float64), 0, descending);
    check_sort(on, awkward({9001, 2}, {700, 2}, DType::int16), 0, descending);
    check_sort(on, arange(20'000, {.chunks = 900}), 0, descending);
    check_sort(on, zeros({20'000}, {.chunks = std::vector<Shape>{{4000, 0, 1, 3999, 4000, 4000, 4000}}}), 0,
               descending);
  }
}

TEST_CASE("a chain of sorts takes work and memory in proportion to its length") {
  const auto cost_of = [](int steps) {
    const TestCluster on(DeviceKind::cpu, 2);
    auto x = arange(40'000, {.chunks = 4000});
    for (int step = 0; step < steps; ++step) x = x + 1 + sort(-x) + flip(x);
    CHECK(on.ints(x.min()) == Ints{steps});
    return std::pair(on.total(&WorkerInfo::tasks_run), on.client.info().workers[0].memory.peak_bytes);
  };
  const auto [tasks, peak_bytes] = cost_of(10);
  const auto [more_tasks, later_peak_bytes] = cost_of(50);
  CHECK(more_tasks < 6 * tasks);
  CHECK(later_peak_bytes < 2 * peak_bytes);
}

TEST_ON_BOTH_DEVICES("complex numbers are sorted by their real parts first, and NaN last") {
  const TestCluster on(device, 1);
  const std::vector<std::complex<double>> values{{NAN, 0}, {1, NAN}, {2, -1}, {1, 5}, {1, 2}, {NAN, NAN}, {2, -1}};
  CHECK(on.ints(argsort(from_array(values, {7}))) == Ints{4, 3, 2, 6, 1, 0, 5});
  CHECK(on.ints(argsort(from_array(values, {7}), {.descending = true})) == Ints{2, 6, 3, 4, 1, 0, 5});
}

TEST_ON_BOTH_DEVICES("top_k gives the start of the stable sort") {
  const TestCluster on(device, 2);
  for (const bool largest : {false, true}) {
    for (const auto& a : {awkward({100'003}, 8192, DType::float32), awkward({5003, 3}, {1000, 2}, DType::int64),
                          where(arange(9000) % 4000 == 5, 1.0, NAN)}) {
      for (const int k : {0, 1, 7, 1000}) {
        CAPTURE(to_string(a), k, largest);
        const auto [values, indices] = top_k(a, k, {.axis = 0, .largest = largest});
        CHECK(on.ints(indices) == on.ints(argsort(a, {.axis = 0, .descending = largest})[Slice{0, k}]));
        const auto expected = sort(a, {.axis = 0, .descending = largest})[Slice{0, k}];
        CHECK(on.ints((values == expected || (isnan(values) && isnan(expected))).all()) == Ints{1});
      }
    }
  }
  CHECK_FAILS(invalid_argument, "k is 4, but axis 0 has length 3", top_k(arange(3), 4));
}

TEST_ON_BOTH_DEVICES("searchsorted counts the elements before each value, in any chunks and any memory") {
  const TestCluster on({.device = device, .n_workers = 2, .device_memory_limit = GENERATE("1MB", "64MB")});
  const auto sorted = floor_divide(arange(600'000, {.chunks = 4000}), 3);
  for (const auto& values : {arange(-2, 50, {.chunks = 9}), arange(200'005, -5, -7, {.chunks = 3000})}) {
    CHECK(on.ints(searchsorted(sorted, values)) == on.ints(clip(values * 3, 0, 600'000)));
    CHECK(on.ints(searchsorted(sorted, values, {.side = SearchOptions::right})) ==
          on.ints(clip(values * 3 + 3, 0, 600'000)));
  }
}

TEST_ON_BOTH_DEVICES("isin compares integers exactly, and finds no NaN") {
  const TestCluster on(device, 1);
  const std::vector<std::uint64_t> large{(1ULL << 62U) + 1, UINT64_MAX};
  const auto elements = from_array(Ints{1LL << 62, (1LL << 62) + 1, -1}, {3});
  CHECK(on.ints(isin(elements, from_array(large, {2}))) == Ints{0, 1, 0});
  const auto reals = from_array(Reals{NAN, 2, -0.0}, {3});
  CHECK(on.ints(isin(reals, from_array(Reals{0, NAN}, {2}), {.invert = true})) == Ints{1, 1, 0});
  CHECK(on.ints(isin(reals, zeros({0}))) == Ints{0, 0, 0});
}

TEST_ON_BOTH_DEVICES("quantiles are exact, and skip NaN only when asked") {
  const TestCluster on(device, 3);
  const auto shuffled = RandomState(1).permutation(20'001, {.chunks = 1500});
  CHECK(on.reals(quantile(shuffled, {0, 0.25, 0x1p-6, 1})) == Reals{0, 5000, 312.5, 20'000});
  CHECK(on.reals(median(shuffled)) == Reals{10'000});
  CHECK(on.ints(percentile(arange(5), 30, {.method = QuantileMethod::higher})) == Ints{2});
  const auto gappy = from_array(Reals{4, NAN, 1, 2, 8, 3, 5, 6}, {2, 4}, {.chunks = 1});
  CHECK(on.reals(nanmedian(gappy, 1)) == Reals{2, 5.5});
  CHECK(on.ints(isnan(median(gappy, 1))) == Ints{1, 0});
  CHECK(nanquantile(gappy, {0.1, 0.2, 0.3}, {.axis = 1, .keepdims = true}).shape() == Shape{3, 2, 1});
  CHECK_FAILS(invalid_argument, "quantile: 1.5 is not from 0 to 1", quantile(gappy, 1.5));
}

}  // namespace shoal::test
