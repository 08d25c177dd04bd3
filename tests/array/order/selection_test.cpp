#include "tests/support/closeness.hpp"

#include <boost/asio/use_future.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace shoal::test {

TEST_ON_BOTH_DEVICES("a mask selects in row-major order, and its result has a shape") {
  const TestCluster on(device, 3);
  const auto a = counting({300, 700}, {70, 300});
  const auto multiples = on.client.extract(a % 7 == 0 && (a < 700 || a >= 140'000), a);
  REQUIRE(multiples.shape() == Shape{10'100});
  CHECK(on.ints(multiples) == on.ints(concat({arange(0, 700, 7), arange(140'000, 210'000, 7)})));
  CHECK(on.client.extract(a < 0, a).shape() == Shape{0});
  CHECK(on.ints(on.client.extract(arange(300) == 2, a)) == on.ints(a[2]));
  CHECK(on.ints(on.client.async_compress(arange(700) == 5, a, 1, boost::asio::use_future).get()) ==
        on.ints(a[{Slice{}, 5}]));
  const auto places = on.client.nonzero(a == 1 || a == 2105);
  CHECK(on.ints(stack(places)) == Ints{0, 3, 1, 5});
  CHECK_FAILS(invalid_argument, "does not match the first axes", on.client.extract(arange(700) > 0, a));
}

TEST_ON_BOTH_DEVICES("unique_all agrees with a map") {
  const TestCluster on(device, 3);
  const auto a = round(noise({120, 100}, {50, 30}) * 300);
  const auto all = on.reals(a);
  std::map<double, std::pair<std::int64_t, std::int64_t>> seen;
  for (std::int64_t i = 0; i < std::ssize(all); ++i) ++seen.try_emplace(all[i], i, 0).first->second.second;
  Reals values;
  Ints firsts;
  Ints counts;
  for (const auto& [value, entry] : seen) {
    values.push_back(value);
    firsts.push_back(entry.first);
    counts.push_back(entry.second);
  }
  const auto unique = on.client.unique_all(a);
  CHECK(on.reals(unique.values) == values);
  CHECK(on.ints(unique.indices) == firsts);
  CHECK(on.ints(unique.counts) == counts);
  CHECK(on.reals(take(unique.values, unique.inverse_indices)) == all);
  CHECK(on.client.unique_values(full({3}, NAN)).size() == 3);
  CHECK(on.client.unique_counts(zeros({0, 2})).counts.shape() == Shape{0});
}

TEST_ON_BOTH_DEVICES("repeat takes a count for each element") {
  const TestCluster on(device, 2);
  CHECK(on.ints(on.client.repeat(arange(4, {.chunks = 1}), from_array(Ints{2, 0, 1, 3}, {4}), 0)) ==
        Ints{0, 0, 2, 3, 3, 3});
  CHECK_FAILS(invalid_argument, "a count is negative", on.client.repeat(arange(2), arange(2) - 1, 0));
}

TEST_ON_BOTH_DEVICES("a permutation and a choice follow the seed and the probabilities, and not the chunks") {
  const TestCluster on(device, 2);
  const auto shuffled = RandomState(9).permutation(10'000, {.chunks = 700});
  CHECK(on.ints(sort(shuffled)) == on.ints(arange(10'000)));
  CHECK(on.ints(shuffled) == on.ints(RandomState(9).permutation(arange(10'000))));
  CHECK(on.ints(count_nonzero(shuffled == arange(10'000)))[0] < 10);

  RandomState random(9);
  const auto p = from_array(Reals{0.7, 0, 0.3, 0}, {4});
  const auto counts = on.ints(bincount(random.choice(4, {100'000}, {.p = p}), 4));
  CHECK(std::abs(counts[0] - 70'000) < 700);
  CHECK(counts[0] + counts[2] == 100'000);
  CHECK(on.ints(sort(random.choice(4, {2}, {.replace = false, .p = p}))) == Ints{0, 2});
  CHECK(on.client.unique_values(random.choice(50'000, {10, 10}, {.replace = false})).size() == 100);
  CHECK(std::abs(on.reals(random.exponential(2, {100'000}).mean())[0] - 2) < 0.03);
  CHECK_FAILS(invalid_argument, "do not add up to 1", on.ints(random.choice(4, {2}, {.p = p * 2})));
  CHECK_FAILS(invalid_argument, "fewer than 3 elements", on.ints(random.choice(4, {3}, {.replace = false, .p = p})));
  CHECK_FAILS(invalid_argument, "5 elements cannot be chosen from 4", random.choice(4, {5}, {.replace = false}));
}

}  // namespace shoal::test
