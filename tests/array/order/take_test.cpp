#include "tests/support/closeness.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <cmath>

namespace shoal::test {

TEST_ON_BOTH_DEVICES("take by an array reads the right rows on one worker and on several") {
  const TestCluster on(device, GENERATE(1, 3));
  const auto a = counting({9000, 3}, {500, 2});
  RandomState random(3);
  for (const auto& rows : {random.integers(-9000, 9000, {7000}, {.chunks = 800}), random.integers(0, 9000, {2, 3}),
                           full({5000}, 8999, {.chunks = 600, .dtype = DType::uint16})}) {
    CAPTURE(to_string(rows));
    const auto expected = expand_dims(rows.astype(DType::int64) % 9000, -1) * 3 + arange(3);
    CHECK(on.ints(take(a, rows, 0)) == on.ints(expected));
    CHECK(on.ints(a.T()[{Slice{}, rows}]) == on.ints(moveaxis(expected, -1, 0)));
  }
  CHECK(take(a, {}, 0).shape() == Shape{0, 3});
}

TEST_ON_BOTH_DEVICES("an index that is out of range fails the call, and the cluster goes on") {
  const TestCluster on(device, 2);
  const auto a = arange(10'000, {.chunks = 700});
  CHECK_FAILS(invalid_argument, "take: an index is out of range for an axis of length 10000", on.ints(take(a, a + 1)));
  CHECK_FAILS(invalid_argument, "out of range", on.ints(a[full({1}, UINT64_MAX)]));
  CHECK_FAILS(invalid_argument, "set: an index is out of range", on.ints(a.set({full({1}, -10'001)}, 0)));
  CHECK_FAILS(invalid_argument, "indexes must be integers, not float64", take(a, zeros({2})));
  CHECK_FAILS(invalid_argument, "use Client::extract", a[a > 3]);
  CHECK(on.ints(a[full({}, -1)]) == Ints{9999});
}

TEST_ON_BOTH_DEVICES("arrays among the indexes put their axes where NumPy does") {
  const TestCluster on(device, 1);
  const auto a = counting({2, 3, 4}, 2);
  const auto pair = from_array(Ints{1, 0}, {2});
  CHECK(on.ints(a[{Slice{}, pair, pair}]) == Ints{5, 0, 17, 12});
  CHECK(on.ints(a[{pair, Slice{}, 3}]) == Ints{15, 19, 23, 3, 7, 11});
  CHECK(a[{0, Slice{}, pair}].shape() == Shape{2, 3});
  CHECK(a[{newaxis, ellipsis, pair[{Slice{}, newaxis}], pair}].shape() == Shape{1, 2, 2, 2});
}

TEST_ON_BOTH_DEVICES("set by an array lets the last value win") {
  const TestCluster on(device, 3);
  const auto places = RandomState(2).integers(0, 30'000, {20'000}, {.chunks = 1500});
  Ints expected(30'000, -1);
  for (std::int64_t i = 0; const auto place : on.ints(places)) expected[place] = i++;
  const auto table = full({30'000}, -1, {.chunks = 2000});
  CHECK(on.ints(table.set({places}, arange(20'000))) == expected);
  CHECK(table.set({places}, 0).chunks() == table.chunks());

  const auto columns = from_array(Ints{2, 0, 2}, {3});
  CHECK(on.ints(counting({2, 3}, 2).set({Slice{}, columns}, from_array(Ints{7, 8, 9}, {3}))) == Ints{8, 1, 9, 8, 4, 9});
  CHECK(on.ints(put_along_axis(counting({2, 3}, 2), from_array(Ints{2, 0}, {2, 1}), -1)) == Ints{0, 1, -1, -1, 4, 5});
}

TEST_ON_BOTH_DEVICES("set by a mask takes one value, or one for each element that it selects") {
  const TestCluster on(device, 2);
  const auto a = counting({2, 3}, 2);
  CHECK(on.ints(a.set({a % 2 == 1}, 0)) == Ints{0, 0, 2, 0, 4, 0});
  CHECK(on.ints(a.set({a % 2 == 1}, from_array(Ints{7, 8, 9}, {3}))) == Ints{0, 7, 2, 8, 4, 9});
  CHECK(on.ints(a.set({arange(2) == 1}, arange(3))) == Ints{0, 1, 2, 0, 1, 2});
  CHECK_FAILS(invalid_argument, "as many elements as the 2 values", on.ints(a.set({a % 2 == 1}, arange(2))));
}

TEST_ON_BOTH_DEVICES("sums, minima and maxima by key are right for few keys and for many") {
  const TestCluster on(device, 3);
  for (const auto [length, chunk] : {std::pair(7, 900), {30'000, 8000}, {30'000, 900}}) {
    CAPTURE(length, chunk);
    const auto values = round(noise({20'000, 2}, {chunk, 2}) * 100);
    const auto keys =
        floor(pow(RandomState(4).uniform(0, 1, {20'000}, {.chunks = 777}), 6) * length).astype(DType::int32);
    const auto all = on.reals(values);
    Reals sums(2UL * length);
    Reals least(2UL * length, HUGE_VAL);
    for (std::size_t row = 0; const auto key : on.ints(keys)) {
      for (const int column : {0, 1}) {
        sums[2 * key + column] += all[2 * row + column];
        least[2 * key + column] = std::min(least[2 * key + column], all[2 * row + column]);
      }
      ++row;
    }
    CHECK(std::ranges::equal(on.reals(sum_by_key(values, keys, length)), sums));
    CHECK(std::ranges::equal(on.reals(min_by_key(values, keys, length)), least));
    CHECK(std::ranges::equal(on.reals(-max_by_key(-values, keys, length)), least));
    CHECK_FAILS(invalid_argument, "sum_by_key: a key is negative", on.reals(sum_by_key(values, keys - 1, length)));
  }
  CHECK(on.ints(min_by_key(full({1}, 5, {.dtype = DType::uint8}), full({1}, 1), 2)) == Ints{255, 5});
}

TEST_ON_BOTH_DEVICES("a sum by key has the same bits on any number of workers") {
  const auto keys = RandomState(4).integers(0, 9000, {50'000}, {.chunks = 3000});
  const auto sums = concat(
      {bincount(keys, 9000, {.weights = noise({50'000}, 3000)}), sum_by_key(noise({50'000}, 3000), keys % 5, 5)});
  CHECK(std::ranges::equal(TestCluster(device, 1).reals(sums), TestCluster(device, 3).reals(sums)));
}

}  // namespace shoal::test
