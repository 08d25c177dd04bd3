#include "array/api/blocks.hpp"
#include "array/linalg/whole.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/linalg.hpp>
#include <shoal/manipulation.hpp>

namespace shoal::linalg {
namespace {

// The vectors are in the rows.
Eigenpairs by_routine(const char* function, const char* routine, const Array& a, const FactorOutput& values,
                      bool wants_vectors) {
  if (a.size() == 0) return {zeros(stacked_shape(a, values.shape), {.dtype = values.dtype}), a};
  const TamedMatrices tamed(function, a);
  const auto vectors = wants_vectors ? rows_of(a) : 0;
  const auto factors =
      factorised(routine, tamed.matrices(), vectors, {values, {a.dtype(), {vectors, rows_of(a)}}, {DType::int32, {}}});
  return {tamed.checked(tamed.rescaled(factors[0]), factors[2]), tamed.checked(factors[1], factors[2])};
}

Eigenpairs hermitian(const char* function, const Array& a, bool wants_vectors) {
  const auto lower = tril(as_square_matrices(function, a));
  const auto [values, rows] =
      by_routine(function, "eigh", lower, {info(lower.dtype()).real, {rows_of(a)}}, wants_vectors);
  return {values, matrix_transpose(rows)};
}

Eigenpairs general(const char* function, const Array& a, bool wants_vectors) {
  const auto matrices = as_square_matrices(function, a);
  const auto size = rows_of(a);
  const bool is_real = !is_complex(matrices.dtype());
  const auto [values, rows] =
      by_routine(function, "eig", matrices, {matrices.dtype(), {is_real ? 2 * size : size}}, wants_vectors);
  if (!is_real) return {values, matrix_transpose(rows)};
  // Of two conjugate values, the first has the real part of their vectors, and the second the imaginary part.
  const auto imaginary = slice(values, a.ndim() - 2, size, size);
  const auto eigenvalues = make_complex(slice(values, a.ndim() - 2, 0, size), imaginary);
  if (!wants_vectors) return {eigenvalues, {}};
  const auto side = expand_dims(imaginary, -1);
  return {eigenvalues, matrix_transpose(make_complex(where(side < 0, roll(rows, 1, -2), rows),
                                                     where(side > 0, roll(rows, -1, -2), where(side < 0, -rows, 0))))};
}

}  // namespace

Eigenpairs eigh(const Array& a) { return hermitian("eigh", a, true); }
Array eigvalsh(const Array& a) { return hermitian("eigvalsh", a, false).eigenvalues; }
Eigenpairs eig(const Array& a) { return general("eig", a, true); }
Array eigvals(const Array& a) { return general("eigvals", a, false).eigenvalues; }

}  // namespace shoal::linalg
