#include "tests/support/test_cluster.hpp"

#include <list>

namespace shoal::test {

TEST_CASE("a HostArray is indexed as an Array is") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto a = counting({3, 4, 5}, 2, DType::int16);
  const auto h = on.client.compute(a);
  CHECK((a.ndim() == 3 && h.ndim() == 3 && a.sum().ndim() == 0));
  CHECK(h[{2, -1, 1}].item<int>() == 56);
  const std::vector<std::vector<Index>> cases{{1},
                                              {ellipsis, -1},
                                              {Slice{.step = -1}, newaxis, Slice{1, 3}},
                                              {0, Slice{2, 2}},
                                              {Slice{}, Slice{.step = 2}, Slice{4, 0, -3}}};
  for (const auto& indexes : cases) {
    CHECK(h[indexes].shape() == a[indexes].shape());
    CHECK(h[indexes].to_vector<std::int64_t>() == on.ints(a[indexes]));
  }
  CHECK_FAILS(invalid_argument, "3", h[3]);
  CHECK_FAILS(invalid_argument, "too many", h[{0, 0, 0, 0}]);

  const auto back = from_array(h, {.chunks = 3});
  CHECK(back.dtype() == DType::int16);
  CHECK(on.ints(back) == on.ints(a));
}

TEST_CASE("take has its indexes from any range of integers") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto a = arange(10) * 10;
  CHECK(on.ints(take(a, std::vector{3, -1})) == Ints{30, 90});
  CHECK(on.ints(take(a, std::list<std::uint8_t>{1, 2}, 0)) == Ints{10, 20});
  CHECK(on.ints(take(a, std::views::iota(0, 9) | std::views::filter([](int i) { return i % 4 == 0; }))) ==
        Ints{0, 40, 80});
  CHECK(on.ints(take(a, {}, 0)).empty());
  CHECK_FAILS(invalid_argument, "does not fit", take(a, std::array{~std::size_t{0}}));
}

TEST_CASE("a frame is persisted whole, and prints as a table") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto frame = on.client.persist(
      DataFrame({{"n", arange(3) * 50}, {"größe", arange(3) / 2}, {"a\nb", arange(3) > 1}}, {.npartitions = 2}));
  CHECK(on.client.who_has(frame["größe"]).size() == 2);
  CHECK(to_string(on.client.compute(frame)) ==
        "     n  größe  \"a\\nb\"\n"
        "0    0    0.0   False\n"
        "1   50    0.5   False\n"
        "2  100    1.0    True");
  const auto text = to_string(on.client.compute(DataFrame({{"n", arange(100)}})));
  CHECK(
      text.ends_with("4      4\n...  ...\n95    95\n96    96\n97    97\n98    98\n99    99\n\n[100 rows x 1 columns]"));
  CHECK(to_string(on.client.compute(DataFrame({{"n", arange(0)}}))) == "  n\n\n[0 rows x 1 columns]");
}

}  // namespace shoal::test
