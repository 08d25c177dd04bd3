// Lloyd's k-means on points in a plane, checked against the same steps in plain C++.
#include <shoal/shoal.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>

namespace {

constexpr std::int64_t count = 60'000;
constexpr std::int64_t k = 3;
constexpr int steps = 10;

using Centres = std::array<double, 2 * k>;  // x and y of each

shoal::Array step(const shoal::Array& points, const shoal::Array& centres) {
  const auto distances = square(expand_dims(points, 1) - centres).sum(2);
  const auto members = (expand_dims(distances.argmin(1), 1) == shoal::arange(k)).astype(shoal::DType::float64);
  return matmul(members.T(), points) / expand_dims(members.sum(0), 1);
}

Centres plain_step(std::span<const double> points, const Centres& centres) {
  Centres sums{};
  std::array<double, k> members{};
  for (std::size_t i = 0; i < points.size(); i += 2) {
    std::array<double, k> distances{};
    for (std::size_t c = 0; c < k; ++c) {
      distances[c] = std::hypot(points[i] - centres[2 * c], points[i + 1] - centres[2 * c + 1]);
    }
    const auto nearest = std::ranges::min_element(distances) - distances.begin();
    sums[2 * nearest] += points[i];
    sums[2 * nearest + 1] += points[i + 1];
    ++members[nearest];
  }
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] /= members[i / 2];
  return sums;
}

}  // namespace

int main() try {
  const auto cluster = shoal::LocalCluster::start({.n_workers = 2});
  const auto client = shoal::Client::connect(cluster);

  const auto blobs = shoal::from_array(Centres{-4, 0, 4, 0, 0, 6}, {k, 2});
  const auto noise = shoal::RandomState(2).normal(0, 1, {count / k, k, 2}, {.chunks = {5000, -1, -1}});
  const auto points = client.persist((blobs + noise).reshape({count, 2}), {.placement = shoal::Placement::contiguous});

  // No step waits for the one before: the workers run them back to back.
  const Centres guess{-1, -1, 1, -1, 0, 0};
  auto centres = shoal::from_array(guess, {k, 2});
  for (int i = 0; i < steps; ++i) centres = client.start_persist(step(points, centres));
  const auto found = client.compute(centres);
  std::cout << "The centres after " << steps << " steps:\n" << found << '\n';

  const auto host_points = client.compute(points);
  auto expected = guess;
  for (int i = 0; i < steps; ++i) expected = plain_step(host_points.values<double>(), expected);
  const auto close = [](double a, double b) { return std::abs(a - b) < 1e-9; };
  if (!std::ranges::equal(found.values<double>(), expected, close)) throw std::runtime_error("the centres are wrong");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
