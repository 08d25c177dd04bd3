#include "tests/support/test_device.hpp"

namespace shoal::test {

TEST_ON_BOTH_DEVICES("laps follow each other on the host's clock") {
  const TestDevice test(device);
  constexpr std::int64_t count = 1 << 22;
  auto* data = test.get().allocate_slab(count * 8);
  const auto before_ns = clock_ns();
  std::vector<std::shared_ptr<Lap>> laps;
  for (int i = 0; i < 3; ++i) {
    laps.push_back(test.get().start_lap());
    if (i == 1) {
      test.get().copy(data, data + count * 4, count * 4);
    } else {
      test.run(Draw{}, {{.shape = {count}, .views = {{.strides = {1}, .data = data}, {.strides = {1}}}}});
    }
    laps.back()->stop();
  }
  test.get().finish();

  // CUDA's events are about a microsecond coarse.
  constexpr std::int64_t grain_ns = 2000;
  auto earliest_ns = before_ns;
  for (const auto& lap : laps) {
    const auto [start_ns, end_ns] = lap->times();
    CHECK(start_ns >= earliest_ns - grain_ns);
    CHECK(end_ns > start_ns);
    earliest_ns = end_ns;
  }
}

}  // namespace shoal::test
