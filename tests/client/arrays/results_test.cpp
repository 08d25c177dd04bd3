#include "tests/support/test_cluster.hpp"

#include <algorithm>
#include <cmath>

namespace shoal::test {

TEST_ON_BOTH_DEVICES("a + a.T is right on unlike chunk grids") {
  const TestCluster on(device, 3);
  const auto a = counting({7, 7}, {3, 2});
  Ints expected;
  for (int i = 0; i < 49; ++i) expected.push_back(8 * (i / 7 + i % 7));
  CHECK(on.ints(a + a.T()) == expected);

  for (const auto chunk : {64, 32, 24}) {
    const auto b = on.client.persist(counting({64, 64}, chunk));
    const auto x = on.client.persist(b + b.T());
    CHECK(on.ints(x) == on.ints(x.T()));
    CHECK(on.ints(x.sum()) == Ints{16773120});
  }
}

TEST_ON_BOTH_DEVICES("arrays are created with NumPy's values") {
  const TestCluster on(device, 2);
  CHECK(on.ints(arange(5, {.chunks = 2})) == Ints{0, 1, 2, 3, 4});
  CHECK(on.ints(arange(10, 0, -3)) == Ints{10, 7, 4, 1});
  CHECK(on.ints(arange(3, 1)).empty());
  CHECK(on.ints(arange(INT64_MAX - 2, INT64_MAX)) == Ints{INT64_MAX - 2, INT64_MAX - 1});
  CHECK(on.reals(arange(1, 1.3, 0.1)) == Reals{1, 1.1, 1.2000000000000002, 1.3000000000000003});
  CHECK(on.reals(full({2}, 2.5) + zeros({}) - ones({1})) == Reals{1.5, 1.5});
  CHECK(on.ints(from_array(std::array{true, false}, {2}) + true) == Ints{1, 1});

  const auto [kept, values] = on.client.evaluate({}, {arange(6, {.dtype = DType::int32}), arange(6.0)});
  CHECK(std::ranges::equal(values[0].values<std::int32_t>(), std::vector{0, 1, 2, 3, 4, 5}));
  CHECK(std::ranges::equal(values[1].values<double>(), Reals{0, 1, 2, 3, 4, 5}));
  CHECK_FAILS(invalid_argument, "holds int32, not float64", values[0].values<double>());
  CHECK_FAILS(invalid_argument, "needs one element", values[0].item<int>());
  CHECK_FAILS(invalid_argument, "does not fit int32", on.client.compute(full({}, 1LL << 40)).item<int>());
}

TEST_ON_BOTH_DEVICES("arithmetic broadcasts, and axes permute") {
  const TestCluster on(device, 2);
  CHECK(on.ints(counting({2, 1}, 1) * 10 - arange(3, {.chunks = 2})) == Ints{0, -1, -2, 10, 9, 8});
  CHECK(on.reals(-arange(1, 3) / 4) == Reals{-0.25, -0.5});
  CHECK(on.ints(counting({2, 3, 2}, {1, 2, 2}).transpose({2, 0, -2})) == Ints{0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11});
  const auto a = counting({3, 2}, 2);
  CHECK(on.reals(a - a.mean({.axis = 0, .keepdims = true})) == Reals{-2, -2, 0, 0, 2, 2});
}

TEST_ON_BOTH_DEVICES("reductions agree with loops over any axes") {
  const TestCluster on(device, 2);
  const Ints shape{5, 37, 41};
  const auto a = on.client.persist(RandomState(3).integers(-1000, 1000, shape, {.chunks = {2, 20, 30}}));
  const auto values = on.ints(a);
  for (const auto& axes : std::vector<std::vector<int>>{{}, {0}, {1}, {2}, {0, 2}, {1, 2}, {0, 1, 2}}) {
    const auto results = on.client.evaluate({}, {a.sum(axes), a.min(axes), a.max(axes)}).values;
    Ints sums(results[0].size());
    Ints least(sums.size(), INT64_MAX);
    Ints most(sums.size(), INT64_MIN);
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      const Ints index{i / 41 / 37, i / 41 % 37, i % 41};
      std::int64_t at = 0;
      for (int axis = 0; axis < 3; ++axis)
        at = std::ranges::count(axes, axis) > 0 ? at : at * shape[axis] + index[axis];
      sums[at] += values[i];
      least[at] = std::min(least[at], values[i]);
      most[at] = std::max(most[at], values[i]);
    }
    CHECK(results[0].to_vector<std::int64_t>() == sums);
    CHECK(results[1].to_vector<std::int64_t>() == least);
    CHECK(results[2].to_vector<std::int64_t>() == most);
  }
}

TEST_ON_BOTH_DEVICES("reductions handle empty chunks, NaN and overflow") {
  const TestCluster on(device, 2);
  const auto gaps = from_array(std::vector{4, 8, 6}, {3}, {.chunks = std::vector<Shape>{{0, 2, 0, 1}}});
  CHECK(on.ints(gaps.min() * 10 + gaps.max()) == Ints{48});
  CHECK(on.reals(zeros({0, 7}).sum()) == Reals{0});
  CHECK(on.reals(zeros({0, 7}).sum(0)) == Reals(7, 0));
  CHECK(on.reals(zeros({0, 7}).max(1)).empty());
  CHECK(std::isnan(on.reals(zeros({0}).mean())[0]));
  const auto holes = from_array(Reals{2, 7, NAN, 1, NAN}, {5}, {.chunks = 2});
  CHECK(std::isnan(on.reals(holes.min())[0]));
  CHECK(std::isnan(on.reals(holes.max())[0]));
  const auto total = on.client.compute(full({4}, 1 << 30, {.chunks = 3, .dtype = DType::int32}).sum());
  CHECK(total.values<std::int64_t>()[0] == 4294967296);
  CHECK(on.reals(ones({1 << 25}, {.dtype = DType::float32}).sum()) == Reals{1 << 25});
  CHECK(on.ints(arange(10'000, {.chunks = 3}).sum()) == Ints{49995000});
}

TEST_ON_BOTH_DEVICES("an array may have more elements than 32 bits count") {
  const TestCluster on(device, 2);
  CHECK(on.ints(arange(4'900'000'000).max()) == Ints{4'899'999'999});
}

TEST_CASE("two slices of a chunk may lie further apart than 32 bits count", "[gpu]") {
  require_gpus(1);
  constexpr std::int64_t width = 300'000'000;
  const TestCluster on(DeviceKind::cuda, 1);
  const auto rows = reshape(arange(10, {.dtype = DType::uint8}), {10, 1});
  const auto a = on.client.persist(broadcast_to(rows, {10, width}).rechunk(-1));
  CHECK(on.ints((a[Slice{8, 10}] - a[Slice{0, 2}]).sum(1)) == Ints(2, 8 * width));
}

TEST_ON_BOTH_DEVICES("neither fusion nor the number of workers changes a bit") {
  const auto a = RandomState(5).normal(0, 1e6, {300, 300}, {.chunks = 130});
  const auto fused = (a * a.T() + a).sum(1);
  const auto expected = TestCluster(device, 1).reals(fused);
  const TestCluster on(device, 3);
  CHECK(on.reals(fused) == expected);
  CHECK(on.reals(on.client.persist(on.client.persist(a * on.client.persist(a.T())) + a).sum(1)) == expected);
}

TEST_ON_BOTH_DEVICES("random values depend on the seed and the draw, not on chunks") {
  const TestCluster on(device, 2);
  const auto whole = on.reals(RandomState(1).normal(0, 1, {5, 7}));
  CHECK(on.reals(RandomState(1).normal(0, 1, {5, 7}, {.chunks = 3})) == whole);
  CHECK(on.reals(RandomState(1).normal(0, 1, {35, 1}, {.chunks = 4})) == whole);
  CHECK(on.reals(RandomState(2).normal(0, 1, {5, 7})) != whole);
  RandomState state(1);
  CHECK(on.reals(state.normal(0, 1, {5, 7})) == whole);
  CHECK(on.reals(state.normal(0, 1, {5, 7})) != whole);
}

}  // namespace shoal::test
