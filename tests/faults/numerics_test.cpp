#include "tests/support/closeness.hpp"
#include "tests/support/killing.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <algorithm>

namespace shoal::test {
namespace {

// Each works on `x`, which has one axis, and says whether its result is right.

bool sorts(const TestCluster& on, const Array& x) {
  const auto sorted = on.client.persist(sort(x));
  return on.ints((diff(sorted) >= 0).all() && (take(x, argsort(x)) == sorted).all()) == Ints{1};
}

bool transforms(const TestCluster& on, const Array& x) {
  const auto image = x.reshape({-1, 1024});
  return relative_error(on, fft::irfft2(on.client.persist(fft::rfft2(image))), image) < 1e-13 &&
         relative_error(on, fft::ifft(on.client.persist(fft::fft(x))), x) < 1e-13;
}

bool factorises(const TestCluster& on, const Array& x) {
  const auto tall = x.reshape({-1, 16});
  return std::ranges::all_of(std::array{tall, tall.set({Slice{}, 3}, 0)}, [&](const Array& a) {
    const auto [q, r] = linalg::qr(a);
    const auto kept = on.client.evaluate({q, r}, {}).kept;
    return relative_error(on, matmul(kept[0], kept[1]), a) < 1e-13 &&
           relative_error(on, matmul(kept[0].T(), kept[0]), eye(16)) < 1e-13;
  });
}

bool masks(const TestCluster& on, const Array& x) {
  const auto positive = on.client.extract(x > 0, x);
  return Ints{positive.size()} == on.ints(count_nonzero(x > 0)) &&
         relative_error(on, positive.sum(), maximum(x, 0).sum()) < 1e-13;
}

// Each row of the left table matches one of the right, by keys that are spread over 64 bits. The tables have five times
// the bytes of `x`.
bool joins(const TestCluster& on, const Array& x) {
  const auto rows = arange(x.size(), {.chunks = x.chunks()});
  const auto key_of = [](const Array& row) { return row * 0x2545F4914F6CDD1D; };
  const auto others = (rows * 7919 + 5) % x.size();
  const auto joined = on.client.merge(DataFrame({{"key", key_of(rows)}, {"left", rows}, {"x", x}}),
                                      DataFrame({{"key", key_of(others)}, {"right", others}}));
  return joined.size() == x.size() && on.ints((joined["left"] == joined["right"] && joined["x"] == x).all()) == Ints{1};
}

constexpr std::array programs{sorts, transforms, factorises, masks, joins};

}  // namespace

TEST_ON_BOTH_DEVICES("sort, FFT, QR and masks work on an array of four times the memory") {
  const int workers = GENERATE(1, 2);
  const TestCluster on({.device = device, .n_workers = workers, .device_memory_limit = (8 << 20) / workers});
  const auto x = on.client.persist(noise({1 << 22}, 1 << 14));
  for (int index = 0; const auto program : {sorts, transforms, factorises, masks}) {
    CAPTURE(workers, index++);
    CHECK(program(on, x));
  }
}

TEST_ON_BOTH_DEVICES("a join works on tables of over four times the memory") {
  const int workers = GENERATE(1, 2);
  const TestCluster on({.device = device, .n_workers = workers, .device_memory_limit = (8 << 20) / workers});
  CHECK(joins(on, noise({1 << 20}, 1 << 14)));
}

TEST_CASE("sort, FFT, QR, masks and joins survive a lost worker") {
  const auto program = programs.at(GENERATE(0, 1, 2, 3, 4));
  // The tables of the join have over four times the memory of all the workers.
  const TestCluster on(
      {.device = DeviceKind::cpu, .n_workers = 3, .device_memory_limit = (program == joins ? 3 : 300) << 20});
  const auto x = on.client.persist(noise({1 << 20}, 1 << 14));
  const auto tasks_before = on.total(&WorkerInfo::tasks_run);
  const auto is_under_way = [&] { return on.total(&WorkerInfo::tasks_run) > tasks_before + 200; };
  CHECK(survives_lost_worker(on.client, [&] { return program(on, x); }, is_under_way));
}

}  // namespace shoal::test
