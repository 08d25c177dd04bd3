#include "tests/support/closeness.hpp"

#include <numbers>

namespace shoal::test {
namespace {

// By the definition, along the last axis, at some frequencies.
Array direct_transform(const Array& a, const Array& frequencies) {
  const auto length = a.shape()[-1];
  const auto angle =
      outer(arange(length), frequencies) % length * (-2 * std::numbers::pi / static_cast<double>(length));
  return matmul(a.astype(DType::complex128), make_complex(cos(angle), sin(angle)));
}

}  // namespace

TEST_ON_BOTH_DEVICES("a transform of any length follows the definition, within a chunk or across workers") {
  const TestCluster on(device, 3);
  for (const auto dtype : {DType::complex64, DType::complex128}) {
    for (const std::int64_t length : {1, 2, 97, 360, 10'000, 10'007, 2 * 4099}) {
      CAPTURE(to_string(dtype), length);
      const auto a = on.client.persist(noise({2, length}, {1, 900}, dtype));
      const auto spectrum = on.client.persist(fft::fft(a));
      const auto some = arange(0, length, 1 + length / 40);
      CHECK(spectrum.dtype() == dtype);
      CHECK(relative_error(on, take(spectrum, some, 1), direct_transform(a, some)) < tolerance_of(dtype));
      CHECK(relative_error(on, fft::ifft(spectrum), a) < tolerance_of(dtype));
    }
  }
}

TEST_CASE("a transform leaves a CPU worker's LAPACK as it was") {
  const auto r = linalg::qr(noise({3000, 20}, 400).set({Slice{}, 3}, 0)).r;
  const TestCluster on(DeviceKind::cpu, 1);
  (void)on.client.compute(fft::fft(ones({64})));
  CHECK(on.reals(r) == TestCluster(DeviceKind::cpu, 1).reals(r));
}

TEST_ON_BOTH_DEVICES("real transforms are half of the complex ones, for odd and even lengths") {
  const TestCluster on(device, 2);
  for (const auto dtype : {DType::float32, DType::float64}) {
    for (const std::int64_t length : {1, 2, 15, 64, 9000, 9001}) {
      CAPTURE(to_string(dtype), length);
      const auto a = on.client.persist(noise({length, 3}, {800, 2}, dtype));
      const auto half = fft::rfft(a, {.axis = 0});
      CHECK(relative_error(on, half, fft::fft(a, {.axis = 0})[Slice{0, length / 2 + 1}]) < tolerance_of(dtype));
      CHECK(relative_error(on, fft::irfft(half, {.n = length, .axis = 0}), a) < tolerance_of(dtype));
      CHECK(relative_error(on, fft::hfft(fft::ihfft(a, {.axis = 0}), {.n = length, .axis = 0}), a) <
            tolerance_of(dtype));
    }
  }
}

TEST_ON_BOTH_DEVICES("transforms over several axes cut, fill and scale as they are told") {
  const TestCluster on(device, 2);
  const auto a = on.client.persist(noise({30, 41, 12}, {7, 9, 5}));
  const auto by_steps = fft::fft(fft::rfft(pad(a, {{0, 0}, {0, 9}, {0, 0}}), {.axis = 1})[Slice{0, 20}], {.axis = 0});
  CHECK(relative_error(on, fft::rfftn(a, {.s = Shape{20, 50}, .axes = {0, 1}, .norm = fft::Norm::forward}),
                       by_steps / 1000) < 1e-13);
  CHECK(relative_error(on, fft::irfft2(fft::rfft2(a)), a) < 1e-13);
  CHECK(relative_error(on, vector_norm(fft::fftn(a, {.norm = fft::Norm::ortho})), vector_norm(a)) < 1e-13);
  CHECK(on.reals(fft::fftshift(fft::fftfreq(5, {.d = 0.2}))) == Reals{-2, -1, 0, 1, 2});
  CHECK(fft::rfft(zeros({0, 8})).shape() == Shape{0, 5});
  CHECK_FAILS(invalid_argument, "rfft takes real values", fft::rfft(fft::fft(a)));
  CHECK_FAILS(invalid_argument, "a signal of length 0", fft::fft(zeros({0})));
}

}  // namespace shoal::test
