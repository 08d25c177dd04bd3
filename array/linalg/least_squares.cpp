// The functions that tell the singular values that count from those that are as good as zero.
#include "array/api/broadcast.hpp"
#include "array/linalg/stacks.hpp"

#include <shoal/dtype_info.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/linalg.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal::linalg {
namespace {

Array counting(const Array& a, const Array& values, const RankOptions& options) {
  if (values.shape()[-1] == 0) return values > 0;
  const auto usual = static_cast<double>(std::max(rows_of(a), columns_of(a))) * finfo(values.dtype()).eps;
  const auto tolerance = expand_dims(own_array(options.rtol.value_or(usual)), -1);
  return values > 0 && values > tolerance * values[{ellipsis, Slice{0, 1}}];
}

// The product of the pseudo-inverse and b, given that of U's adjoint and b.
Array from_projection(const Svd& factors, const Array& counts, const Array& projection) {
  return matmul(adjoint(factors.vh) * expand_dims(where(counts, 1 / factors.s, 0), -2), projection);
}

}  // namespace

Array matrix_rank(const Array& a, const RankOptions& options) {
  return count_nonzero(counting(a, svdvals(as_matrices("matrix_rank", a)), options), -1);
}

Array pinv(const Array& a, const RankOptions& options) {
  const auto factors = svd(as_matrices("pinv", a), {.full_matrices = false});
  return from_projection(factors, counting(a, factors.s, options), adjoint(factors.u));
}

LeastSquares lstsq(const Array& a, const Array& b, const RankOptions& options) {
  if (b.ndim() == 1) {
    auto fit = lstsq(a, expand_dims(b, 1), options);
    fit.solution = squeeze(fit.solution, -1);
    return fit;
  }
  const auto dtype = result_type(as_matrices("lstsq", a).dtype(), as_matrices("lstsq", b).dtype());
  if (rows_of(b) != rows_of(a)) {
    fail(Errc::invalid_argument, "lstsq: matrices of shape {} need right sides of {} rows, not {}",
         to_string(a.shape()), rows_of(a), rows_of(b));
  }
  const auto [matrices, sides] = std::pair(a.astype(dtype), b.astype(dtype));
  const auto factors = svd(matrices, {.full_matrices = false});
  const auto counts = counting(a, factors.s, options);
  const auto solution = from_projection(factors, counts, matmul(adjoint(factors.u), sides));
  return {solution, square(abs(sides - matmul(matrices, solution))).sum(-2), count_nonzero(counts, -1), factors.s};
}

}  // namespace shoal::linalg
