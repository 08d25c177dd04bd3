#include "tests/support/closeness.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>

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

constexpr std::array programs{sorts, transforms, factorises, masks};

}  // namespace

TEST_ON_BOTH_DEVICES("sort, FFT, QR and masks work on an array of four times the memory") {
  const int workers = GENERATE(1, 2);
  const TestCluster on({.device = device, .n_workers = workers, .device_memory_limit = (8 << 20) / workers});
  const auto x = on.client.persist(noise({1 << 22}, 1 << 14));
  for (int index = 0; const auto program : programs) {
    CAPTURE(workers, index++);
    CHECK(program(on, x));
  }
}

TEST_CASE("sort, FFT, QR and masks survive a lost worker") {
  const auto program = programs.at(GENERATE(0, 1, 2, 3));
  const TestCluster on(DeviceKind::cpu, 3);
  const auto x = on.client.persist(noise({1 << 20}, 1 << 14));
  const auto victim = on.client.info().workers[1].pid;
  const auto tasks_before = on.total(&WorkerInfo::tasks_run);
  std::atomic<bool> is_replaced = false;
  auto loop = std::async(std::launch::async, [&] {
    bool is_right = true;
    while (!is_replaced) is_right = program(on, x) && is_right;
    return is_right;
  });
  CHECK(eventually([&] { return on.total(&WorkerInfo::tasks_run) > tasks_before + 200; }));
  kill(victim, SIGKILL);
  CHECK(eventually([&] {
    const auto workers = on.client.info().workers;
    return workers.size() == 3 && workers.back().tasks_run > 0 &&
           std::ranges::count(workers, victim, &WorkerInfo::pid) == 0;
  }));
  is_replaced = true;
  CHECK(loop.get());
}

}  // namespace shoal::test
