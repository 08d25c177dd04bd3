// Solves a x = b by conjugate gradients, for a b that was made from a known x.
#include <shoal/shoal.hpp>

#include <cmath>
#include <iostream>

namespace {

constexpr std::int64_t n = 1000;
constexpr std::int64_t chunk = 250;
constexpr int max_steps = 200;

// Each step is one round trip, which keeps the vectors on the workers and fetches one number.
shoal::Array solve(const shoal::Client& client, const shoal::Array& a, const shoal::Array& b) {
  auto x = zeros_like(b);
  auto residual = b;
  auto direction = b;
  auto squared_norm = client.compute(dot(b, b)).item<double>();
  const auto small_enough = 1e-24 * squared_norm;
  for (int step = 1; step <= max_steps; ++step) {
    const auto image = matmul(a, direction);
    const auto length = squared_norm / dot(direction, image);
    x += length * direction;
    residual -= length * image;
    const auto next_squared_norm = dot(residual, residual);
    direction = residual + next_squared_norm / squared_norm * direction;

    const auto [kept, values] = client.evaluate({x, residual, direction}, {next_squared_norm});
    x = kept[0];
    residual = kept[1];
    direction = kept[2];
    squared_norm = values[0].item<double>();
    if (squared_norm < small_enough) {
      std::cout << "Converged in " << step << " steps.\n";
      return x;
    }
  }
  throw std::runtime_error("it did not converge");
}

}  // namespace

int main() try {
  const auto cluster = shoal::LocalCluster::start({.n_workers = 2});
  const auto client = shoal::Client::connect(cluster);

  // Symmetric and positive definite.
  const auto m = shoal::RandomState(3).normal(0, 1, {n, n}, {.chunks = chunk});
  const auto a = client.persist(matmul(m.T(), m) / n + shoal::eye(n, {.chunks = chunk}));
  const auto b = client.persist(matmul(a, sin(shoal::arange(n, {.chunks = chunk}))));

  const auto solution = client.compute(solve(client, a, b));
  const auto x = solution.values<double>();
  for (std::int64_t i = 0; i < n; ++i) {
    const bool close = std::abs(x[i] - std::sin(i)) < 1e-9;
    if (!close) throw std::runtime_error("element " + std::to_string(i) + " of the solution is wrong");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
