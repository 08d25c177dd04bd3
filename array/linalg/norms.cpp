#include "array/linalg/stacks.hpp"

#include <shoal/linalg.hpp>

#include <cmath>

namespace shoal::linalg {
namespace {

Array norm_of(const Array& a, const std::variant<MatrixNorm, int, double>& ord) {
  if (const auto* named = std::get_if<MatrixNorm>(&ord))
    return *named == MatrixNorm::frobenius ? vector_norm(a, {-2, -1}) : svdvals(a).sum(-1);
  const auto order = std::holds_alternative<int>(ord) ? std::get<int>(ord) : std::get<double>(ord);
  const auto size = std::abs(order);
  if (size != 1 && size != 2 && size != HUGE_VAL)
    fail(Errc::invalid_argument, "matrix_norm: the order is 1, 2 or infinity, with either sign, not {}", order);
  const auto candidates = size == 2 ? svdvals(a) : vector_norm(a, {.axis = size == 1 ? -2 : -1, .ord = 1});
  return vector_norm(candidates, {.axis = -1, .ord = std::copysign(HUGE_VAL, order)});
}

}  // namespace

Array matrix_norm(const Array& a, const MatrixNormOptions& options) {
  const auto matrices = as_matrices("matrix_norm", a);
  const auto norm = norm_of(matrices, options.ord).astype(is_half(a.dtype()) ? a.dtype() : info(matrices.dtype()).real);
  return options.keepdims ? norm[{ellipsis, newaxis, newaxis}] : norm;
}

}  // namespace shoal::linalg
