#include "array/api/blocks.hpp"
#include "core/ir/piece.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/linalg.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal {
namespace {

void require_matrices(const char* function, const Array& a) {
  if (a.ndim() < 2) fail(Errc::invalid_argument, "{} takes matrices, not shape {}", function, to_string(a.shape()));
}

// A vector stands for each row of a square matrix.
Array triangle(const char* function, const Array& a, std::int64_t k, bool lower) {
  if (a.ndim() == 1) return triangle(function, broadcast_to(a, {a.size(), a.size()}), k, lower);
  require_matrices(function, a);
  const auto& grid = expression_of(a)->grid;
  Dims strides(grid.size() - 2);
  strides.insert(strides.end(), {-1, 1});
  const auto diagonal = array_of(make_expression(expr::Position{strides}, DType::int64, grid));
  return where(lower ? diagonal <= k : diagonal >= k, a, false);
}

}  // namespace

Array tril(const Array& a, Integer k) { return triangle("tril", a, k.value(), true); }
Array triu(const Array& a, Integer k) { return triangle("triu", a, k.value(), false); }

Array diag(const Array& a, Integer k) {
  if (a.ndim() == 2) return linalg::diagonal(a, k);
  if (a.ndim() != 1)
    fail(Errc::invalid_argument, "diag takes a vector or a matrix, not shape {}", to_string(a.shape()));
  const auto values = pad(a, {{0, std::abs(std::max(k.value(), -INT64_MAX))}});
  const auto mask = eye(values.size(), {.k = k.value(), .dtype = DType::boolean});
  return where(mask, expand_dims(values, k.value() < 0 ? 0 : 1), false);
}

Array matrix_transpose(const Array& a) {
  require_matrices("matrix_transpose", a);
  return swapaxes(a, -1, -2);
}

Array linalg::diagonal(const Array& a, Integer offset) {
  require_matrices("diagonal", a);
  const auto& input = expression_of(a);
  const auto axis = a.ndim() - 2;
  const auto k = std::clamp(offset.value(), -max_elements, max_elements);
  const auto first_row = std::max<std::int64_t>(-k, 0);
  const auto first_column = std::max<std::int64_t>(k, 0);
  const auto length =
      std::max<std::int64_t>(std::min(a.shape()[axis] - first_row, a.shape()[axis + 1] - first_column), 0);
  const auto square = slice(slice(input, axis, first_row, length), axis + 1, first_column, length);
  Grid grid(input->grid.begin(), input->grid.end() - 2);
  grid.push_back(without_empty_chunks(refine(square->grid[axis], square->grid[axis + 1])));
  if (product(shape_of(grid)) == 0) return array_of(constant(0, a.dtype(), std::move(grid)));

  const auto task_for = [=, rows = input->grid[axis], columns = input->grid[axis + 1], count = grid.back().count(),
                         item = item_bytes(a.dtype())](std::int64_t chunk, const Box& box) {
    const auto row = first_row + box.start.back();
    const auto column = first_column + box.start.back();
    const auto [down, across] = std::pair(rows.find(row), columns.find(column));
    const auto width = columns.length(across);
    const auto elements = product(box.shape);
    expr::BlockTask task{{{0, (chunk / count * rows.count() + down) * columns.count() + across}}, {}, elements * item};
    const View from{(row - rows.start(down)) * width + column - columns.start(across),
                    {rows.length(down) * width, width + 1}};
    if (elements > 0)
      append(task.arguments, {{elements / box.shape.back(), box.shape.back()}, {{0, {box.shape.back(), 1}}, from}});
    return task;
  };
  return array_of(blocks(Program{.instructions = {{Opcode::load, a.dtype()}}}, a.dtype(), std::move(grid), {input},
                         ReplayKey("diagonal", k), task_for));
}

Array linalg::trace(const Array& a, Integer offset) {
  require_matrices("trace", a);
  return diagonal(a, offset).sum(-1);
}

}  // namespace shoal
