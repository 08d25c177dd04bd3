// Solves Poisson's equation on a periodic square by Fourier transforms, for a source that was made from a known answer.
#include <shoal/shoal.hpp>

#include <iostream>
#include <numbers>

namespace {

constexpr std::int64_t n = 512;
constexpr std::int64_t chunk = 128;

// The u with mean 0 whose Laplacian is the source. Each side of the square is 2 pi long, so the wave numbers are whole.
shoal::Array solve(const shoal::Array& source) {
  const auto kx = shoal::fft::fftfreq(n, {.d = 1.0 / n});
  const auto ky = shoal::fft::rfftfreq(n, {.d = 1.0 / n});
  const auto laplacian = -(expand_dims(square(kx), 1) + square(ky));
  const auto spectrum = where(laplacian == 0, 0, shoal::fft::rfft2(source) / laplacian);
  return shoal::fft::irfft2(spectrum, {.s = source.shape()});
}

}  // namespace

int main() try {
  const auto cluster = shoal::LocalCluster::start({.n_workers = 2});
  const auto client = shoal::Client::connect(cluster);

  // Both axes cross chunks, so the workers exchange data between the passes of each transform.
  const auto y = shoal::linspace(0, 2 * std::numbers::pi, n, {.endpoint = false, .chunks = chunk});
  const auto x = expand_dims(y, 1);
  const auto exact = exp(sin(x)) * cos(2 * y);
  const auto source = (square(cos(x)) - sin(x) - 4) * exact;

  const auto largest_error = client.compute(abs(solve(source) - exact).max()).item<double>();
  std::cout << "The largest error on a grid of " << n << " by " << n << " is " << largest_error << ".\n";
  const bool close = largest_error < 1e-12;
  if (!close) throw std::runtime_error("the solution is wrong");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
