// The routines of the numerical library. They are the same as in routines.py.
#include "program.hpp"

#include <shoal/client.hpp>
#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/fft.hpp>
#include <shoal/indexing.hpp>
#include <shoal/linalg.hpp>
#include <shoal/sorting.hpp>
#include <shoal/statistics.hpp>

#include <cmath>
#include <numbers>

namespace programs {
namespace {

using namespace shoal;

constexpr std::int64_t tall_columns = 256;
constexpr std::int64_t top_count = 100;
constexpr std::int64_t key_count = 1000;
constexpr double condition_number = 1e6;

Array positive_definite(const Array& x) {
  const auto side = x.shape()[0];
  return (x + x.T()) / 2 + 2 * std::sqrt(static_cast<double>(side)) * eye(side);
}

// Scales the columns, and then mixes them with a cosine transform, so that no scaling of columns undoes it.
Array ill_conditioned(const Array& x) {
  const auto index = arange(tall_columns).astype(DType::float64);
  const auto column = index[{Slice{}, newaxis}];
  const auto scales = exp(column * (-std::log(condition_number) / (tall_columns - 1)));
  return matmul(x, scales * cos((column + 0.5) * (index + 0.5) * (std::numbers::pi / tall_columns)));
}

Results complex_parts(const Results& results) { return {real(results[0]), imag(results[0])}; }

Results tall_qr(const Stored& stored) {
  const auto [q, r] = linalg::qr(stored.arrays[0]);
  return {q, r};
}

Results qr_without_signs(const Results& results) {
  const auto& q = results[0];
  const auto& r = results[1];
  return {matmul(q, r), matmul(q.T(), q), abs(r)};
}

Results thin_svd(const Stored& stored) {
  const auto [u, s, vh] = linalg::svd(stored.arrays[0], {.full_matrices = false});
  return {u, s, vh};
}

Results svd_without_signs(const Results& results) {
  const auto& u = results[0];
  const auto& s = results[1];
  const auto& vh = results[2];
  return {matmul(u, s[{Slice{}, newaxis}] * vh), matmul(u.T(), u), matmul(vh, vh.T()), s};
}

Results top_values_and_indices(const Stored& stored) {
  const auto [values, indices] = top_k(stored.arrays[0], top_count);
  return {values, indices};
}

Results positive_elements(const Stored& stored) {
  const auto& x = stored.arrays[0];
  return {stored.client->extract(x > 0, x)};
}

Input signed_values(Shape shape) { return {std::move(shape), DType::float64, -1, 1, 32}; }

// No two values are equal, and all bits of their mantissas vary.
Input distinct_values(Shape shape) { return {std::move(shape), DType::float64, 0, std::numbers::pi, 32}; }

Input tall_matrix(int divisor) {
  return signed_values({std::max(divided(2'000'000, divisor), 2 * tall_columns), tall_columns});
}

}  // namespace

std::vector<Program> routine_programs(int divisor) {
  const auto side = divided(16384, divisor);
  const auto length = std::max(divided(1 << 28, divisor), top_count);
  const auto rows = signed_values({side, 16384});
  const auto square = signed_values({side, side});
  const auto of_first = [](Array (*routine)(const Array&)) {
    return [=](const Stored& stored) { return Results{routine(stored.arrays[0])}; };
  };
  const auto sorted = of_first([](const Array& x) { return sort(x); });
  return {
      {"rfft2", {rows}, of_first([](const Array& x) { return fft::rfft2(x); }), {}, complex_parts},
      {"fft_rows", {rows}, of_first([](const Array& x) { return fft::fft(x); }), {}, complex_parts},
      {"sort", {distinct_values({length})}, sorted},
      {"sort_rows", {distinct_values({side, 16384})}, sorted},
      {"median_columns", {distinct_values({16384, side})}, of_first([](const Array& x) { return median(x, 0); })},
      {"mask", {signed_values({length})}, positive_elements},
      {"top_100", {distinct_values({length})}, top_values_and_indices},
      {"cholesky", {square}, of_first([](const Array& a) { return linalg::cholesky(a); }), positive_definite},
      {"solve",
       {square, signed_values({side, 16})},
       [](const Stored& stored) { return Results{linalg::solve(stored.arrays[0], stored.arrays[1])}; }},
      {"qr", {tall_matrix(divisor)}, tall_qr, {}, qr_without_signs},
      {"svd", {tall_matrix(divisor)}, thin_svd, {}, svd_without_signs},
  };
}

std::vector<Program> ill_conditioned_programs(int divisor) {
  return {{"qr_1e6", {tall_matrix(divisor)}, tall_qr, ill_conditioned, qr_without_signs},
          {"svd_1e6", {tall_matrix(divisor)}, thin_svd, ill_conditioned, svd_without_signs}};
}

std::vector<Program> by_key_programs(int divisor) {
  const auto rows = divided(5'000'000, divisor);
  return {{"sum_by_key", {signed_values({rows}), {{rows}, DType::int64, 0, key_count}}, [](const Stored& stored) {
             return Results{sum_by_key(stored.arrays[0], stored.arrays[1], key_count)};
           }}};
}

}  // namespace programs
