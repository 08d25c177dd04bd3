#include "cli/bench/verify.hpp"

#include "core/fail.hpp"

#include <shoal/shoal.hpp>

#include <cmath>
#include <numeric>

namespace shoal::cli {
namespace {

constexpr std::int64_t max_fetched_elements = 125'000'000;

void require_close(double got, double expected, double tolerance, const char* what) {
  if (std::abs(got - expected) <= tolerance) return;
  fail(Errc::task_failed, "wrong result: {} is {}, not {}", what, got, expected);
}

double host_sum(std::span<const double> values) {
  return static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L));
}

// An input of zeros, say, would pass every other check.
void require_mean_ten(double total, double count) {
  require_close(total / count, 10, 7 / std::sqrt(count), "a's mean");
}

}  // namespace

void verify_transpose_add(const HostArray& a, const HostArray& result) {
  const auto n = a.shape()[0];
  const auto in = a.values<double>();
  const auto out = result.values<double>();
  require_mean_ten(host_sum(in), static_cast<double>(n * n));
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) require_close(out[i * n + j], in[i * n + j] + in[j * n + i], 0, "an element");
  }
}

void verify_transpose_add(const Client& client, const Array& a, const Array& result) {
  if (a.size() <= max_fetched_elements) return verify_transpose_add(client.compute(a), client.compute(result));

  // (a + a.T) w = a w + w a for random w, and the right side never transposes anything.
  const auto n = a.shape()[0];
  const auto weights = [&](const Shape& shape) { return RandomState(7).uniform(1, 2, shape); };
  const auto sums = client
                        .evaluate({}, {(result * weights({n})).sum(1),
                                       (a * weights({n})).sum(1) + (a * weights({n, 1})).sum(0), a.sum()})
                        .values;
  require_mean_ten(sums[2].item<double>(), static_cast<double>(a.size()));
  const auto expected = sums[1].values<double>();
  for (std::int64_t i = 0; i < n; ++i) {
    require_close(sums[0].values<double>()[i], expected[i], 1e-12 * expected[i], "a weighted row sum");
  }
}

void verify_sum(const Client& client, const Array& a, double total) {
  const auto parts = client.compute(a.size() <= max_fetched_elements ? a : a.sum(0));
  const auto expected = host_sum(parts.values<double>());
  require_mean_ten(expected, static_cast<double>(a.size()));
  require_close(total, expected, 1e-12 * expected, "the sum");
}

}  // namespace shoal::cli
