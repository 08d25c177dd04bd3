#include "tests/support/test_cluster.hpp"

#include <algorithm>

namespace shoal::test {

TEST_ON_BOTH_DEVICES("pad extends an axis by more than its length in every mode") {
  const TestCluster on(device, 2);
  const auto padded = [&](PadMode mode) {
    return on.ints(pad(arange(1, 4, {.chunks = 2}), {{5, 2}}, {.mode = mode, .constant_values = 9}));
  };
  CHECK(padded(PadMode::constant) == Ints{9, 9, 9, 9, 9, 1, 2, 3, 9, 9});
  CHECK(padded(PadMode::edge) == Ints{1, 1, 1, 1, 1, 1, 2, 3, 3, 3});
  CHECK(padded(PadMode::reflect) == Ints{2, 1, 2, 3, 2, 1, 2, 3, 2, 1});
  CHECK(padded(PadMode::symmetric) == Ints{2, 3, 3, 2, 1, 1, 2, 3, 3, 2});
  CHECK(padded(PadMode::wrap) == Ints{2, 3, 1, 2, 3, 1, 2, 3, 1, 2});
  CHECK_FAILS(invalid_argument, "axis 0 is empty", pad(zeros({0}), 1, {.mode = PadMode::wrap}));
}

TEST_ON_BOTH_DEVICES("repeat, tile, windows and meshgrid copy the right elements") {
  const TestCluster on(device, 2);
  const auto a = counting({2, 2}, 1);
  CHECK(on.ints(repeat(a, 2, 1)) == Ints{0, 0, 1, 1, 2, 2, 3, 3});
  CHECK(on.ints(tile(a, {2})) == Ints{0, 1, 0, 1, 2, 3, 2, 3});
  CHECK(on.ints(sliding_window_view(arange(1000, {.chunks = 7}), {20})) ==
        on.ints(arange(981)[{Slice{}, newaxis}] + arange(20)));
  CHECK(on.ints(stack(meshgrid({arange(3), arange(2)}))) == Ints{0, 1, 2, 0, 1, 2, 0, 0, 0, 1, 1, 1});
}

TEST_ON_BOTH_DEVICES("a slice of sliding windows copies only what it keeps") {
  const TestCluster on(device, 2);
  const auto frames = sliding_window_view(arange(8'000'000), {1024})[Slice{3, {}, 512}];
  CHECK(on.ints((frames == arange(3, 7'998'977, 512)[{Slice{}, newaxis}] + arange(1024)).all()) == Ints{1});
  for (const auto& kernel : on.client.explain(frames).kernels) CHECK(kernel.bytes_written < 200'000'000);

  const auto patches = sliding_window_view(counting({30, 40}, {7, 9}), {5, 11});
  const std::vector<Index> part{Slice{20, 2, -3}, 4, Slice{1, {}, 2}, Slice{.step = -4}};
  CHECK(on.ints(patches[part]) == on.ints(on.client.persist(patches)[part]));
  CHECK(on.ints(patches[{25, 29, 4, 10}]) == Ints{1199});
}

TEST_CASE("arrays that grow keep the small chunks that they were given, and products get chunks of a usual size") {
  const auto x = zeros({100'000}, {.chunks = 20'000});
  for (const auto& grown :
       {tile(x, {50}), repeat(x, 50), pad(x, 3'000'000), sliding_window_view(x, {50}).reshape({-1})})
    CHECK(std::ranges::max(grown.chunks()[0]) == 20'000);
  const auto points = zeros({60'000, 3});
  CHECK(matmul(points, points.T()).chunks()[0][0] == 4096);
}

TEST_ON_BOTH_DEVICES("diagonals and triangles cross chunks") {
  const TestCluster on(device, 2);
  const auto a = counting({2, 5, 7}, {1, 2, 3});
  CHECK(on.ints(linalg::diagonal(a, 3)) == Ints{3, 11, 19, 27, 38, 46, 54, 62});
  CHECK(on.ints(linalg::diagonal(a, -4)) == Ints{28, 63});
  CHECK(on.ints(tril(a, 1) + triu(a, 2)) == on.ints(a));
  CHECK(on.ints(diag(arange(1, 3), -1)) == Ints{0, 0, 0, 1, 0, 0, 0, 2, 0});
}

TEST_ON_BOTH_DEVICES("differences and gradients are exact for a parabola") {
  const TestCluster on(device, 2);
  const auto x = from_array(Reals{0, 1, 2, 4, 6}, {5}, {.chunks = 2});
  CHECK(on.reals(diff(square(arange(5, {.chunks = 2})), {.n = 2})) == Reals{2, 2, 2});
  CHECK(on.reals(round(x / 8, 2)) == Reals{0, 0.12, 0.25, 0.5, 0.75});
  CHECK(expand_dims(x, {0, -1}).shape() == Shape{1, 5, 1});
  CHECK(on.reals(gradient(square(arange(4)), {.spacing = {0.5}})[0]) == Reals{2, 4, 8, 10});
  CHECK(on.reals(round(gradient(square(x), {.spacing = {x}, .edge_order = 2})[0] * 1e9)) == on.reals(x * 2e9));
}

TEST_ON_BOTH_DEVICES("a running product crosses chunks, though the product of a part overflows") {
  const TestCluster on(device, 2);
  const auto index = arange(20'000, {.chunks = 4500});
  const auto factors = where(index == 0, 0x1p-1000, where(index == 5000 || index == 5001, 0x1p900, 1.0));
  const auto expected = where(index < 5000, 0x1p-1000, where(index == 5000, 0x1p-100, 0x1p800));
  CHECK(on.ints((cumulative_prod(factors) == expected).all()) == Ints{1});
  CHECK(on.ints(cumulative_prod(counting({2, 3}, 2) + 1, {.axis = 1, .include_initial = true})) ==
        Ints{1, 1, 2, 6, 1, 4, 20, 120});
}

}  // namespace shoal::test
