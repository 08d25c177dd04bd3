#include "tests/support/test_cluster.hpp"

// C++20 deprecates what these tests are about.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wdeprecated-comma-subscript"
#else
#pragma GCC diagnostic ignored "-Wcomma-subscript"
#endif

namespace shoal::test {
namespace {

template <class First>
concept BeforeASlice = requires(Array a, First first) { a[(first, Slice{}, 0)]; };
static_assert(BeforeASlice<int> && BeforeASlice<Index> && BeforeASlice<Array>);
static_assert(!BeforeASlice<double> && !BeforeASlice<std::vector<int>>);

}  // namespace

TEST_CASE("a comma beside a slice keeps every index") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto a = counting({3, 4}, 2);
  const auto inner = a[Slice{1, -1}, Slice{1, -1}];
  CHECK(inner.shape() == Shape{1, 2});
  CHECK(on.ints(inner) == Ints{5, 6});
  CHECK(on.ints(a[Slice{}, 1]) == Ints{1, 5, 9});
  CHECK(on.ints(a[1, Slice{2}]) == Ints{6, 7});
  CHECK(on.ints(a[ellipsis, 1, 2]) == Ints{6});
  CHECK(on.ints(a[Index(1), 2]) == Ints{6});
  CHECK(a[newaxis, 0, ellipsis, newaxis].shape() == Shape{1, 4, 1});
  CHECK_FAILS(invalid_argument, "3 indexes are too many", a[Slice{}, 0, 0]);
}

TEST_CASE("a comma after a slice still gives a condition that follows it") {
  Slice window;
  int rounds = 0;
  while (window = Slice{rounds}, rounds < 3) ++rounds;
  CHECK(window.start == 3);
}

}  // namespace shoal::test
