#include "array/linalg/stacks.hpp"

#include "array/api/broadcast.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/linalg.hpp>

#include <algorithm>

namespace shoal {

Array as_matrices(const char* function, const Array& a) {
  if (a.ndim() < 2) fail(Errc::invalid_argument, "{} takes matrices, not shape {}", function, to_string(a.shape()));
  return a.astype(is_inexact(a.dtype()) ? widened(a.dtype()) : DType::float64);
}

Array as_square_matrices(const char* function, const Array& a) {
  if (a.ndim() < 2 || rows_of(a) != columns_of(a))
    fail(Errc::invalid_argument, "{} takes square matrices, not shape {}", function, to_string(a.shape()));
  return as_matrices(function, a);
}

Grid stack_grid(const Array& a) {
  const auto& grid = expression_of(a)->grid;
  return {grid.begin(), grid.end() - 2};
}

Grid joined(Grid stack, const Grid& last) {
  stack.insert(stack.end(), last.begin(), last.end());
  return stack;
}

Dims stacked_shape(const Array& a, const Dims& last) {
  auto shape = shape_of(stack_grid(a));
  shape.insert(shape.end(), last.begin(), last.end());
  return shape;
}

std::int64_t matrices_in(const Box& box) { return product({box.shape.begin(), box.shape.end() - 2}); }

std::int64_t cost_of_operations(double operations) {
  return static_cast<std::int64_t>(std::min(operations / 8, static_cast<double>(max_elements)));
}

Array adjoint(const Array& a) { return matrix_transpose(conj(a)); }

Array identities_like(const Array& a, std::int64_t size) {
  const auto& grid = expression_of(a)->grid;
  const auto stack = stack_grid(a);
  const auto cuts_like = [size](const Cuts& cuts) {
    return cuts.length() == size ? cuts : make_grid({size, size}, {})[0];
  };
  Dims strides(stack.size());
  strides.insert(strides.end(), {-1, 1});
  const auto diagonals = make_expression(expr::Position{strides}, DType::int64,
                                         joined(stack, {cuts_like(grid.end()[-2]), cuts_like(grid.back())}));
  return (array_of(diagonals) == 0).astype(a.dtype());
}

}  // namespace shoal
