// Results that users of similar systems have seen go wrong. tests/differential compares the rest with NumPy.
#include "tests/support/test_cluster.hpp"

#include <algorithm>
#include <cmath>

namespace shoal::test {

TEST_ON_BOTH_DEVICES("slices cross chunks with any step") {
  const TestCluster on(device, 2);
  CHECK(on.ints(arange(14, {.chunks = 5})[Slice{.step = 3}]) == Ints{0, 3, 6, 9, 12});
  CHECK(on.ints(counting({12}, 5)[Slice{.start = 0, .step = -1}]) == Ints{0});
  CHECK(on.ints(counting({7}, 3).set({Slice{5, 0, -2}}, -arange(3))) == Ints{0, -2, 2, -1, 4, 0, 6});
  CHECK(on.ints(take(counting({7}, 3), {6, 0, -2, 0})) == Ints{6, 0, 5, 0});
  CHECK_FAILS(invalid_argument, "index 7 is out of range", arange(7)[7]);
}

TEST_ON_BOTH_DEVICES("the first extreme or NaN gives the index, on any number of workers") {
  for (const auto workers : {1, 3}) {
    const TestCluster on(device, workers);
    CHECK(on.ints(full({5}, -HUGE_VAL, {.chunks = 2}).argmax()) == Ints{0});
    const auto holes = from_array(Reals{2, 7, NAN, 1, NAN}, {5}, {.chunks = 2});
    CHECK(on.ints(stack({holes.argmin(), holes.argmax(), nanargmin(holes)})) == Ints{2, 2, 3});
  }
}

TEST_ON_BOTH_DEVICES("a variance survives a large mean and empty chunks") {
  const TestCluster on(device, 2);
  CHECK(on.reals((1e9 + arange(100, {.chunks = 7}) % 4 * 2).var()) == Reals{5});
  const auto gaps = from_array(std::vector{4, 8, 6}, {3}, {.chunks = std::vector<Shape>{{0, 2, 0, 1}}});
  CHECK(std::abs(on.reals(gaps.std())[0] - 1.632993) < 1e-6);
}

TEST_ON_BOTH_DEVICES("integer division by zero and overflow give NumPy's values") {
  const TestCluster on(device, 1);
  const auto a = from_array(Ints{7, -7, INT64_MIN, 7}, {4});
  const auto b = from_array(Ints{0, 2, -1, -2}, {4});
  CHECK(on.ints(floor_divide(a, b)) == Ints{0, -4, INT64_MIN, -4});
  CHECK(on.ints(a % b) == Ints{0, 1, 0, -1});
}

TEST_ON_BOTH_DEVICES("long axes are summed up and binned") {
  const TestCluster on(device, 2);
  constexpr std::int64_t n = 1'000'003;
  const auto a = arange(n, {.chunks = 20'011});
  CHECK(on.ints((cumulative_sum(a) == floor_divide(a * (a + 1), 2)).all()) == Ints{1});
  CHECK(on.ints(bincount(a % 3, 4)) == Ints{333335, 333334, 333334, 0});
  CHECK(on.ints(bincount(a % 5000, 5000).sum()) == Ints{n});
  CHECK(on.ints(histogram(a, {0, 10, 1000})) == Ints{10, 991});
  CHECK_FAILS(invalid_argument, "not below the length 2", on.ints(bincount(a % 3, 2) + 1));
}

TEST_ON_BOTH_DEVICES("a matrix product through BLAS agrees with one of integers") {
  const TestCluster on(device, 2);
  RandomState random(1);
  const auto a = random.integers(-9, 9, {70, 45}, {.chunks = {6, 20}});
  const auto b = random.integers(-9, 9, {70, 33}, {.chunks = {50, 16}});
  const auto exact = on.ints(matmul(a.T(), b));
  for (const auto dtype : {DType::float32, DType::float64}) {
    CHECK(on.ints(matmul(a.astype(dtype).T(), b.astype(dtype))) == exact);
    CHECK(on.ints(matmul(on.client.persist(a.T().astype(dtype)), on.client.persist(b.T().astype(dtype)).T())) == exact);
  }
}

TEST_ON_BOTH_DEVICES("a rechunk moves only the parts that each worker needs") {
  const TestCluster on(device, 3);
  const ComputeOptions in_runs{.placement = Placement::contiguous};
  const auto rows = on.client.persist(counting({300, 300}, {100, -1}), in_runs);
  const auto columns = on.client.persist(rows.rechunk({-1, 100}), in_runs);
  CHECK(on.total(&WorkerInfo::bytes_received_from_workers) == 6 * 100 * 100 * 8);
  CHECK((on.ints(columns) == on.ints(rows)));
  CHECK(on.client.who_has(on.client.persist(zeros_like(columns + 1))) == on.client.who_has(columns));
}

TEST_ON_BOTH_DEVICES("random draws have their distributions") {
  const TestCluster on(device, 2);
  constexpr std::int64_t n = 1'000'000;
  RandomState random(11);
  // Pearson's statistic for 50 equally likely bins is above 110 once in a million draws, and below 14 as rarely.
  const auto check_even = [&](const Array& bin) {
    const auto statistic = on.reals((square(bincount(bin.astype(DType::int64), 50) - n / 50.0) / (n / 50.0)).sum())[0];
    CHECK(statistic < 110);
    CHECK(statistic > 14);
  };
  const auto normals = random.normal(3, 2, {n}, {.chunks = 99'999});
  check_even(25 * (1 + erf((normals - 3) / (2 * std::sqrt(2.0)))));
  check_even(random.uniform(0, 50, {n}, {.dtype = DType::float32}));
  check_even(random.integers(-20, 30, {n}) + 20);
  const auto lagged = ((normals[Slice{1}] - 3) * (normals[Slice{0, -1}] - 3) / 4).mean();
  CHECK(std::abs(on.reals(lagged)[0]) < 0.005);
}

TEST_ON_BOTH_DEVICES("a frame's reductions skip NaN") {
  const TestCluster on(device, 2);
  const auto frame = DataFrame({{"x", from_array(Reals{1, NAN, 5}, {3})}, {"n", arange(3)}}, {.npartitions = 2})
                         .assign("none", NAN)
                         .assign("n", arange(3) * 2);
  CHECK(frame["x"].chunks() == std::vector<Shape>{{2, 1}});
  const auto row = [&](const DataFrame& reduced) {
    const auto host = on.client.compute(reduced);
    std::string text;
    for (const auto& name : host.columns()) text += to_string(host[name]);
    return text;
  };
  CHECK(row(frame.sum()) == "[6.][6][0.]");
  CHECK(row(frame.mean()) == "[3.][2.][nan]");
  CHECK(row(frame.min()) == "[1.][0][nan]");
  CHECK(row(frame.select({"n", "x"}).max()) == "[4][5.]");
  CHECK(row(frame.count()) == "[2][3][0]");
  CHECK_FAILS(invalid_argument, "no column \"y\"", frame["y"]);
  CHECK_FAILS(invalid_argument, "column \"y\" has shape (2,)", frame.assign("y", arange(2)));
}

TEST_ON_BOTH_DEVICES("a chain of 100,000 ops runs") {
  auto x = arange(3);
  for (int i = 0; i < 100'000; ++i) x += i;
  CHECK(TestCluster(device, 1).ints(x) == Ints{4'999'950'000, 4'999'950'001, 4'999'950'002});
}

TEST_ON_BOTH_DEVICES("the steps of a loop overlap in level memory") {
  const TestCluster on({.device = device, .n_workers = 2, .device_memory_limit = "16MB"});
  auto x = on.client.start_persist(zeros({200, 200}, {.chunks = 100}));
  for (int step = 0; step < 500; ++step) x = on.client.start_persist(maximum(x, roll(x, 1, 0)) + 1);
  CHECK(on.reals(x.min()) == Reals{500});
}

TEST_CASE("an error of start_persist surfaces, with its cause, steps later") {
  const TestCluster on({.device = DeviceKind::cpu, .n_workers = 2, .device_memory_limit = "1MB"});
  auto x = on.client.start_persist(ones({1'000'000}));
  for (int step = 0; step < 3; ++step) x = on.client.start_persist(x[Slice{0, 10}] + 1);
  CHECK_FAILS(out_of_memory, "a task needs 8.0 MB", on.ints(x));
  CHECK_FAILS(invalid_argument, "negative", on.ints(on.client.start_persist(pow(2, arange(-1, 1))) + 1));
}

TEST_CASE("arrays print their shape and chunks, and host arrays their values") {
  const TestCluster on(DeviceKind::cpu, 1);
  CHECK(to_string(ones({5, 2}, {.chunks = 2})) ==
        "shoal::Array<shape=(5, 2), dtype=float64, chunksize=(2, 2), numblocks=(3, 1)>");
  CHECK(to_string(on.client.compute(counting({2, 2}, 1) * -12.5)) == "[[ -0.  -12.5]\n [-25.  -37.5]]");
  CHECK(to_string(on.client.compute(arange(2000))) == "[   0    1    2 ... 1997 1998 1999]");
}

}  // namespace shoal::test
