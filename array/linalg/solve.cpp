#include "array/api/broadcast.hpp"
#include "array/linalg/panels.hpp"
#include "array/lower/deferred.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>
#include <cmath>

namespace shoal::linalg {
namespace {

constexpr double max_panels_at_once = 16;

Array checked_cholesky(const Array& a, std::int64_t at_once) {
  const auto [lower, has_failed] = cholesky_by_panels(a, at_once);
  return matrix_transpose(guarded(matrix_transpose(lower), has_failed, "cholesky: a matrix is not positive definite"));
}

Array lower_cholesky(const Array& a) {
  const auto width = panel_width(a);
  if (2 * width >= rows_of(a)) return checked_cholesky(a, 1);
  // Each update copies its panel, so one worker makes few. Several need each panel as soon as it is ready.
  const auto build = [width](const expr::Inputs& inputs, FirstRuns& runs) {
    const auto capacity = runs.capacity();
    const auto matrices = array_of(inputs[0]);
    const auto fitting =
        capacity.task_bytes() / static_cast<double>(width * rows_of(matrices) * item_bytes(matrices.dtype())) - 2;
    const auto at_once = capacity.workers == 1 ? std::clamp(fitting, 1.0, max_panels_at_once) : 1;
    return expression_of(checked_cholesky(matrices, static_cast<std::int64_t>(at_once)));
  };
  auto grid = joined(stack_grid(a), {Cuts::whole(rows_of(a)), Cuts::regular(rows_of(a), width)});
  return array_of(deferred(a.dtype(), std::move(grid), {expression_of(a)}, build));
}

using Solve = std::function<Array(const Array& matrices, const Array& sides)>;

// Gives `solve` two stacks of matrices that agree in dtype and in shape, and are not empty.
Array solve_with(const char* function, const Array& a, const Array& b, const Solve& solve) {
  if (b.ndim() == 1) return squeeze(solve_with(function, a, expand_dims(b, 1), solve), -1);
  const auto dtype = result_type(as_square_matrices(function, a).dtype(), as_matrices(function, b).dtype());
  if (rows_of(b) != rows_of(a)) {
    fail(Errc::invalid_argument, "{}: matrices of shape {} need right sides of {} rows, not {}", function,
         to_string(a.shape()), rows_of(a), rows_of(b));
  }
  auto shape = common_shape(function, std::array{stacked_shape(a, {}), stacked_shape(b, {})});
  shape.insert(shape.end(), {rows_of(b), columns_of(b)});
  auto sides = broadcast_to(b.astype(dtype), shape);
  if (sides.size() == 0) return sides;
  if (a.ndim() > 2 || b.ndim() == 2)
    return solve(broadcast_to(a.astype(dtype), stacked_shape(sides, {rows_of(a), rows_of(a)})), sides);
  // One matrix is factorised once for a whole stack of sides.
  const auto columns = moveaxis(sides, -2, 0);
  return moveaxis(solve(a.astype(dtype), columns.reshape({rows_of(a), -1})).reshape(columns.shape()), 0, -2);
}

Array solve_by_lu(const char* function, const Array& a, const Array& b) {
  return solve_with(function, a, b, [function](const Array& matrices, const Array& sides) {
    const LuFactors factors(matrices);
    return guarded(factors.solve(sides), factors.is_singular().any(),
                   fmt::format("{}: a matrix is singular", function));
  });
}

// In double precision.
SignedLog wide_slogdet(const Array& matrices) {
  const auto dtype = in_double(matrices.dtype());
  if (matrices.size() == 0)
    return {ones(stacked_shape(matrices, {}), {.dtype = dtype}), zeros(stacked_shape(matrices, {}))};
  const LuFactors factors(matrices);
  const auto pivots = factors.pivots().astype(dtype);
  const auto unit = sign(pivots).prod(-1);
  const auto is_singular = factors.is_singular();
  return {where(is_singular, 0, where(factors.has_odd_swaps(), -unit, unit)),
          where(is_singular, -HUGE_VAL, log(abs(pivots)).sum(-1))};
}

}  // namespace

Array cholesky(const Array& a, const CholeskyOptions& options) {
  auto matrices = as_square_matrices("cholesky", a);
  if (matrices.size() == 0) return matrices;
  return options.upper ? matrix_transpose(lower_cholesky(matrix_transpose(matrices))) : lower_cholesky(matrices);
}

Array solve(const Array& a, const Array& b) { return solve_by_lu("solve", a, b); }

Array solve_triangular(const Array& a, const Array& b, const TriangularOptions& options) {
  return solve_with("solve_triangular", a, b, [&](const Array& triangles, const Array& sides) {
    auto solution = substituted(triangles, sides, options);
    if (options.unit_diagonal) return solution;
    return guarded(solution, (diagonal(triangles) == 0).any(), "solve_triangular: a matrix is singular");
  });
}

Array inv(const Array& a) {
  const auto matrices = as_square_matrices("inv", a);
  return solve_by_lu("inv", matrices, identities_like(matrices, rows_of(a)));
}

Array det(const Array& a) {
  const auto matrices = as_square_matrices("det", a);
  const auto [unit, logarithm] = wide_slogdet(matrices);
  return (unit * exp(logarithm)).astype(matrices.dtype());
}

SignedLog slogdet(const Array& a) {
  const auto matrices = as_square_matrices("slogdet", a);
  const auto [unit, logarithm] = wide_slogdet(matrices);
  return {unit.astype(matrices.dtype()), logarithm.astype(info(matrices.dtype()).real)};
}

Array matrix_power(const Array& a, Integer exponent) {
  (void)as_square_matrices("matrix_power", a);  // throws unless they are
  if (exponent.value() == 0) return identities_like(a, rows_of(a));
  auto square = exponent.value() < 0 ? inv(a) : a;
  std::optional<Array> power;
  for (auto bits = exponent.value(); bits != 0; bits /= 2, square = matmul(square, square)) {
    if (bits % 2 != 0) power = power ? matmul(*power, square) : square;
  }
  return power.value_or(a);
}

}  // namespace shoal::linalg
