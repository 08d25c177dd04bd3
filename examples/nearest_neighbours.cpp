// Estimates a function at new places from its k nearest known points, checked against the same search in plain C++.
#include <shoal/shoal.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace {

constexpr std::int64_t count = 20'000;
constexpr std::int64_t query_count = 100;
constexpr std::int64_t k = 5;

// For each query, the mean of the values at its nearest points.
shoal::Array estimate(const shoal::Array& points, const shoal::Array& values, const shoal::Array& queries) {
  const auto distances = square(expand_dims(queries, 1) - points).sum(2);
  const auto nearest = top_k(distances, k, {.largest = false});
  return take(values, nearest.indices).mean(1);
}

// `points` has x and y of each.
double plain_estimate(std::span<const double> points, std::span<const double> values, double x, double y) {
  std::vector<std::pair<double, double>> by_distance(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    by_distance[i] = {std::hypot(points[2 * i] - x, points[2 * i + 1] - y), values[i]};
  }
  std::ranges::partial_sort(by_distance, by_distance.begin() + k);
  double sum = 0;
  for (std::size_t i = 0; i < k; ++i) sum += by_distance[i].second;
  return sum / k;
}

}  // namespace

int main() try {
  const auto cluster = shoal::LocalCluster::start({.n_workers = 2});
  const auto client = shoal::Client::connect(cluster);

  shoal::RandomState random(5);
  const auto points = client.persist(random.uniform(0, 1, {count, 2}, {.chunks = {5000, -1}}));
  const auto values = sin(3 * points).prod(1);
  const auto queries = random.uniform(0, 1, {query_count, 2});

  const auto estimates = estimate(points, values, queries);
  const auto largest_error = abs(estimates - sin(3 * queries).prod(1)).max();
  const auto host = client.evaluate({}, {estimates, largest_error, points, values, queries}).values;
  std::cout << "The largest error of " << query_count << " estimates is " << host[1] << ".\n";

  const auto found = host[0].values<double>();
  const auto places = host[4].values<double>();
  for (std::int64_t i = 0; i < query_count; ++i) {
    const auto expected =
        plain_estimate(host[2].values<double>(), host[3].values<double>(), places[2 * i], places[2 * i + 1]);
    const bool close = std::abs(found[i] - expected) < 1e-12;
    if (!close) throw std::runtime_error("estimate " + std::to_string(i) + " is wrong");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
