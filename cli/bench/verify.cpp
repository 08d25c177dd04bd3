#include "cli/bench/verify.hpp"

#include "cli/bench/black_scholes.hpp"
#include "core/base/fail.hpp"
#include "core/ir/dims.hpp"

#include <shoal/shoal.hpp>

#include <cmath>
#include <numeric>

namespace shoal::cli {
namespace {

constexpr std::int64_t max_fetched_elements = 125'000'000;

double host_sum(std::span<const double> values) {
  return static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L));
}

double host_dot(std::span<const double> x, std::span<const double> y) {
  return static_cast<double>(std::inner_product(x.begin(), x.end(), y.begin(), 0.0L));
}

Array weights(const Shape& shape) { return RandomState(7).uniform(1, 2, shape); }

std::int64_t row_step(const Array& array) { return ceil_div(array.shape()[0], 32); }

HostArray some_rows(const Client& client, const Array& array) {
  return client.compute(array[Slice{.step = row_step(array)}]);
}

// Each is a row of the result.
HostArray some_columns(const Client& client, const Array& array) { return some_rows(client, array.T()); }

// Compares every `step`th expected value.
void require_rows(const HostArray& got, const HostArray& expected, std::int64_t step = 1) {
  require_close(static_cast<double>(got.size()), static_cast<double>(ceil_div(expected.size(), step)), 0,
                "the number of rows");
  for (std::int64_t i = 0; i < got.size(); ++i) {
    const auto wanted = expected.values<double>()[i * step];
    require_close(got.values<double>()[i], wanted, 1e-12 * wanted, "a weighted row sum");
  }
}

// The edges stay as they are. So where `a` is part of a larger array, each step spoils one more row or column.
std::vector<double> jacobi_on_host(const HostArray& a, int steps) {
  const auto rows = a.shape()[0];
  const auto columns = a.shape()[1];
  auto now = a.to_vector<double>();
  auto next = now;
  for (int step = 0; step < steps; ++step, now.swap(next)) {
    for (std::int64_t row = 1; row < rows - 1; ++row) {
      for (auto i = row * columns + 1; i < (row + 1) * columns - 1; ++i)
        next[i] = 0.2 * (now[i] + now[i - columns] + now[i + columns] + now[i - 1] + now[i + 1]);
    }
  }
  return now;
}

}  // namespace

void require_close(double got, double expected, double tolerance, const char* what) {
  if (std::abs(got - expected) <= tolerance) return;
  fail(Errc::task_failed, "wrong result: {} is {}, not {}", what, got, expected);
}

void require_mean_ten(double total, double count) {
  require_close(total / count, 10, 7 / std::sqrt(count), "a's mean");
}

void verify_transpose_add(const HostArray& a, const HostArray& result) {
  const auto n = a.shape()[0];
  const auto in = a.values<double>();
  const auto out = result.values<double>();
  require_mean_ten(host_sum(in), static_cast<double>(n * n));
  constexpr std::int64_t band = 64;  // columns at a time, so that their mirrors stay in the cache
  for (std::int64_t first = 0; first < n; first += band) {
    for (std::int64_t i = 0; i < n; ++i) {
      for (auto j = first; j < std::min(first + band, n); ++j) {
        require_close(out[i * n + j], in[i * n + j] + in[j * n + i], 0, "an element");
      }
    }
  }
}

void verify_transpose_add(const Client& client, const Array& a, const Array& result) {
  if (a.size() <= max_fetched_elements) return verify_transpose_add(client.compute(a), client.compute(result));

  // (a + a.T) w = a w + w a for random w, and the right side never transposes anything.
  const auto n = a.shape()[0];
  const auto sums = client
                        .evaluate({}, {(result * weights({n})).sum(1),
                                       (a * weights({n})).sum(1) + (a * weights({n, 1})).sum(0), a.sum()})
                        .values;
  require_mean_ten(sums[2].item<double>(), static_cast<double>(a.size()));
  require_rows(sums[0], sums[1]);
}

void verify_with_transpose(const Client& client, const Array& a, const Array& b,
                           double (*formula)(double, double, double), const Array& result) {
  const auto own = some_rows(client, a);
  const auto mirror = some_columns(client, a);
  const auto other = some_rows(client, b);
  const auto got = some_rows(client, result);
  require_mean_ten(host_sum(own.values<double>()), static_cast<double>(own.size()));
  for (std::int64_t i = 0; i < own.size(); ++i) {
    require_close(got.values<double>()[i],
                  formula(own.values<double>()[i], mirror.values<double>()[i], other.values<double>()[i]), 1e-12,
                  "an element");
  }
}

void verify_sum(const Client& client, const Array& a, double total) {
  const auto parts = client.compute(a.size() <= max_fetched_elements ? a : a.sum(0));
  const auto expected = host_sum(parts.values<double>());
  require_mean_ten(expected, static_cast<double>(a.size()));
  require_close(total, expected, 1e-12 * expected, "the sum");
}

void verify_every_third_row(const Client& client, const Array& a, const Array& result) {
  const auto w = weights({a.shape()[1]});
  require_rows(client.compute((result * w).sum(1)), client.compute((a * w).sum(1)), 3);
}

void verify_column_sum(const Client& client, const Array& x, const Array& y, const Array& result) {
  const auto all = client.evaluate({}, {x, y, result}).values;
  require_mean_ten(host_sum(all[0].values<double>()), static_cast<double>(x.size()));
  for (std::int64_t i = 0; i < x.size(); ++i) {
    require_close(all[2].values<double>()[i], all[0].values<double>()[i] + all[1].values<double>()[i], 0, "an element");
  }
}

void verify_call_prices(const Client& client, const std::vector<Array>& terms, const Array& result) {
  const auto spot = some_columns(client, terms[0]);
  const auto strike = some_columns(client, terms[1]);
  const auto years = some_columns(client, terms[2]);
  const auto got = some_columns(client, result);
  for (std::int64_t i = 0; i < got.size(); ++i) {
    require_close(got.values<double>()[i],
                  call_price(spot.values<double>()[i], strike.values<double>()[i], years.values<double>()[i]), 1e-10,
                  "a price");
  }
}

void verify_standardised(const Client& client, const Array& a, const Array& result) {
  const auto columns = some_columns(client, a);
  const auto got = some_columns(client, result);
  const auto rows = a.shape()[0];
  for (std::int64_t first = 0; first < got.size() && rows > 1; first += rows) {
    const auto column = columns.values<double>().subspan(first, rows);
    const auto mean = host_sum(column) / static_cast<double>(rows);
    double variance = 0;
    for (const auto value : column) variance += (value - mean) * (value - mean) / static_cast<double>(rows);
    if (variance == 0) fail(Errc::task_failed, "a column of the input is constant, so its result cannot be checked");
    for (std::int64_t i = 0; i < rows; ++i) {
      require_close(got.values<double>()[first + i] * std::sqrt(variance), column[i] - mean, 1e-9, "a deviation");
    }
  }
}

void verify_product(const Client& client, const Array& a, const Array& b, const Array& result) {
  const auto w = weights({a.shape()[1]});
  require_rows(client.compute((result * w).sum(1)), client.compute((a * (b * w).sum(1)).sum(1)));
}

void verify_copy(const Client& client, const Array& a, const Array& result) {
  if (a.size() > max_fetched_elements) {
    const auto w = weights({a.shape()[1]});
    require_mean_ten(client.compute(a.sum()).item<double>(), static_cast<double>(a.size()));
    return require_rows(client.compute((result * w).sum(1)), client.compute((a * w).sum(1)));
  }
  const auto both = client.evaluate({}, {a, result}).values;
  const auto expected = both[0].values<double>();
  const auto got = both[1].values<double>();
  require_mean_ten(host_sum(expected), static_cast<double>(a.size()));
  for (std::size_t i = 0; i < expected.size(); ++i) require_close(got[i], expected[i], 0, "an element");
}

void verify_rechunked(const Client& client, const Array& a, const Array& result) {
  require_close(static_cast<double>(result.chunks()[0].size()), 1, 0, "the number of chunks in a column");
  verify_copy(client, a, result);
}

void verify_jacobi(const Client& client, const Array& a, int steps, const Array& result) {
  constexpr std::int64_t half_width = 32;
  for (const int axis : {0, 1}) {
    const auto middle = a.shape()[axis] / 2;
    const auto first = [&](std::int64_t reach) { return std::max<std::int64_t>(middle - reach, 0); };
    const auto band = [&](const Array& of, std::int64_t reach) {
      const Slice part{first(reach), middle + reach};
      return client.compute(axis == 0 ? of[part] : of[{Slice{}, part}]);
    };
    const auto input = band(a, half_width + steps);
    const auto got = band(result, half_width);
    require_mean_ten(host_sum(input.values<double>()), static_cast<double>(input.size()));
    const auto expected = jacobi_on_host(input, steps);
    const auto stride = input.shape()[1];
    const auto margin = (first(half_width) - first(half_width + steps)) * (axis == 0 ? stride : 1);
    const auto columns = got.shape()[1];
    for (std::int64_t i = 0; const auto value : got.values<double>()) {
      require_close(value, expected[margin + i / columns * stride + i % columns], 0, "an element");
      ++i;
    }
  }
}

void verify_cg_step(const Client& client, const std::vector<Array>& inputs, const Array& result) {
  const auto vectors = client.evaluate({}, {inputs[1], inputs[2], matmul(inputs[0], inputs[1]), result}).values;
  const auto p = vectors[0].values<double>();
  const auto r = vectors[1].values<double>();
  const auto q = vectors[2].values<double>();
  const auto rows = some_rows(client, inputs[0]);
  require_mean_ten(host_sum(rows.values<double>()), static_cast<double>(rows.size()));
  for (std::int64_t row = 0; row < rows.shape()[0]; ++row) {
    const auto expected = host_dot(rows.values<double>().subspan(row * p.size(), p.size()), p);
    require_close(q[row * row_step(inputs[0])], expected, 1e-12 * expected, "an element of a times p");
  }
  const auto alpha = host_dot(r, r) / host_dot(p, q);
  std::vector<double> s(r.size());
  for (std::size_t i = 0; i < s.size(); ++i) s[i] = r[i] - alpha * q[i];
  const auto beta = host_dot(s, s) / host_dot(r, r);
  for (std::size_t i = 0; i < s.size(); ++i)
    require_close(vectors[3].values<double>()[i], s[i] + beta * p[i], 1e-10, "an element");
}

void verify_centres(const Client& client, const Array& points, const Array& result) {
  const auto count = result.shape()[0];
  const auto members = points.shape()[0] / count;
  std::vector<Array> sums;
  sums.reserve(count);
  for (std::int64_t centre = 0; centre < count; ++centre)
    sums.push_back(points[Slice{.start = centre, .step = count}].astype(DType::float64).sum(0));
  const auto got = client.compute(result).to_vector<double>();
  const auto expected = client.evaluate({}, sums).values;
  for (auto next = got.begin(); const auto& sum : expected) {
    // The result was added up in float32.
    for (const auto total : sum.values<double>())
      require_close(*next++, total / static_cast<double>(members + 1), 2e-4, "a centre's coordinate");
  }
}

}  // namespace shoal::cli
