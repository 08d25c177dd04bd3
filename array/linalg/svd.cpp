#include "array/api/blocks.hpp"
#include "array/linalg/qr.hpp"
#include "array/linalg/whole.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/random.hpp>

#include <algorithm>

namespace shoal::linalg {
namespace {

// Each takes two QRs, and more than a few gain nothing.
constexpr int max_power_iterations = 1000;

Svd square_svd(const char* function, const Array& a, bool wants_vectors) {
  const TamedMatrices tamed(function, a);
  const auto vectors = wants_vectors ? rows_of(a) : 0;
  const FactorOutput square{a.dtype(), {vectors, rows_of(a)}};
  const auto factors = factorised("svd", tamed.matrices(), vectors,
                                  {{info(a.dtype()).real, {rows_of(a)}}, square, square, {DType::int32, {}}});
  const auto checked = [&](const Array& result) { return tamed.checked(result, factors[3]); };
  return {matrix_transpose(checked(factors[1])), checked(tamed.rescaled(factors[0])),
          matrix_transpose(checked(factors[2]))};
}

Array no_values(const Array& a) {
  return zeros(stacked_shape(a, {std::min(rows_of(a), columns_of(a))}), {.dtype = info(a.dtype()).real});
}

// Any other matrix has the singular values of its triangular factor.
Svd svd_of(const Array& a, bool full_matrices) {
  const auto [rows, columns] = std::pair(rows_of(a), columns_of(a));
  if (rows < columns) {
    const auto [u, s, vh] = svd_of(matrix_transpose(a), full_matrices);
    return {matrix_transpose(vh), s, matrix_transpose(u)};
  }
  if (a.size() == 0) return {full_matrices ? identities_like(a, rows) : a, no_values(a), identities_like(a, columns)};
  if (rows == columns) return square_svd("svd", a, true);
  if (!full_matrices) {
    const ThinQr thin(a);
    const auto [u, s, vh] = square_svd("svd", thin.r, true);
    return {thin.q_times(u), s, vh};
  }
  const auto last = a.ndim() - 1;
  const auto [q, r] = qr(a, {.mode = QrMode::complete});
  const auto [u, s, vh] = square_svd("svd", slice(r, last - 1, 0, columns), true);
  return {concat({matmul(slice(q, last, 0, columns), u), slice(q, last, columns, rows - columns)}, -1), s, vh};
}

}  // namespace

Svd svd(const Array& a, const SvdOptions& options) { return svd_of(as_matrices("svd", a), options.full_matrices); }

Array svdvals(const Array& a) {
  const auto matrices = as_matrices("svdvals", a);
  if (matrices.size() == 0) return no_values(matrices);
  if (rows_of(a) < columns_of(a)) return svdvals(matrix_transpose(matrices));
  return square_svd("svdvals", rows_of(a) == columns_of(a) ? matrices : ThinQr(matrices).r, false).s;
}

Svd svd_compressed(const Array& a, Integer k, const CompressedSvdOptions& options) {
  const auto matrix = as_matrices("svd_compressed", a);
  const auto most = std::min(rows_of(a), columns_of(a));
  if (a.ndim() != 2 || k.value() < 1 || k.value() > most)
    fail(Errc::invalid_argument, "svd_compressed: shape {} is not one matrix with {} singular values",
         to_string(a.shape()), k.value());
  if (options.n_oversamples < 0 || options.n_power_iter < 0 || options.n_power_iter > max_power_iterations)
    fail(Errc::invalid_argument, "svd_compressed: n_oversamples must be 0 or more, and n_power_iter from 0 to {}",
         max_power_iterations);
  const auto count = std::min(k.value() + options.n_oversamples, most);
  const auto directions =
      RandomState(options.seed)
          .normal(0, 1, {columns_of(a), count},
                  {.chunks = std::vector{a.chunks()[1], Shape{count}}, .dtype = info(matrix.dtype()).real});
  const auto projected = [&](const Array& onto) { return matmul(adjoint(onto), matrix); };
  auto range = ThinQr(matmul(matrix, directions)).q();
  for (int round = 0; round < options.n_power_iter; ++round)
    range = ThinQr(matmul(matrix, ThinQr(adjoint(projected(range))).q())).q();
  const auto [u, s, vh] = svd_of(projected(range), false);
  return {matmul(range, slice(u, 1, 0, k.value())), slice(s, 0, 0, k.value()), slice(vh, 0, 0, k.value())};
}

}  // namespace shoal::linalg
