#include "tests/support/test_cluster.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <functional>

namespace shoal {

TEST_ON_BOTH_DEVICES("an expression has the same bits on a random array as on its stored copy") {
  const test::TestCluster on(device, 1);
  const std::vector<std::function<Array(const Array&)>> expressions{
      [](const Array& a) { return a * 3 - a.T(); },           [](const Array& a) { return (a * 3 - a.T()).sum(); },
      [](const Array& a) { return a.T() / a.sum(0); },        [](const Array& a) { return a.sum(1); },
      [](const Array& a) { return sqrt(abs(a)) * exp(-a); },  [](const Array& a) { return a.T().rechunk(100); },
      [](const Array& a) { return cumulative_sum(a, 0) + a; }};
  // The last has more chunks than one launch takes.
  for (const auto& [size, chunk_size] : {std::pair{512, 256}, {500, 190}, {385, 192}, {1000, 64}}) {
    const auto a = RandomState(7).normal(10, 1, {size, size}, {.chunks = chunk_size});
    const auto stored = on.client.persist(a);
    for (std::size_t i = 0; i < expressions.size(); ++i) {
      CAPTURE(size, i);
      CHECK((on.reals(expressions[i](a)) == on.reals(expressions[i](stored))));
    }
    const auto kept = on.client.evaluate({a, a + 1}, {}).kept;
    CHECK((on.reals(kept[0]) == on.reals(stored)));
  }
}

TEST_ON_BOTH_DEVICES("two random arrays in one expression keep their own values") {
  const test::TestCluster on(device, GENERATE(1, 2));
  RandomState random(7);
  const auto a = random.normal(10, 1, {512, 512}, {.chunks = 256});
  for (const auto& b :
       {random.normal(10, 1, a.shape(), {.chunks = 256}), random.uniform(0, 1, a.shape(), {.chunks = 256})}) {
    const auto stored = on.client.evaluate({a, b}, {}).kept;
    CHECK((on.reals(2 * a - b.T()) == on.reals(2 * stored[0] - stored[1].T())));
    CHECK((on.reals(a / b) == on.reals(stored[0] / stored[1])));
  }
}

}  // namespace shoal
