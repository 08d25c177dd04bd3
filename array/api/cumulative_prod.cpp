#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"
#include "array/api/cumulative.hpp"
#include "array/api/lines.hpp"
#include "routines/running_product/running_product.hpp"

namespace shoal {
namespace {

// A task for each chunk of the inputs, which running_product.hpp lists for the step.
Expr per_chunk(ProductStep step, int axis, Grid grid, const std::vector<Expr>& inputs) {
  const auto dtype = inputs[0]->dtype;
  const auto task_for = [=, source = inputs[0]->grid, count = inputs.size()](std::int64_t chunk, const Box& box) {
    const auto shape = chunk_box(source, chunk).shape;
    expr::BlockTask task{{{0, chunk}, {1, chunk}}, around_axis(shape, axis), product(shape) * item_bytes(dtype)};
    task.inputs.resize(count);
    task.arguments.push_back(static_cast<std::int64_t>(step));
    if (step == ProductStep::span_products) task.extra_output_bytes = {product(box.shape) * item_bytes(DType::int64)};
    return task;
  };
  return blocks(Routine{"cumulative_prod", dtype}, dtype, std::move(grid), inputs,
                ReplayKey("cumulative_prod", axis, step), task_for);
}

Array products_along(const Array& a, int axis) {
  const auto values = cast(expression_of(a), is_inexact(a.dtype()) ? in_double(a.dtype()) : DType::int64);
  Dims spans{0};
  for (const auto length : values->grid[axis].lengths())
    spans.push_back(spans.back() + ceil_div(length, product_span_length));
  if (spans.back() == 1) return array_of(per_chunk(ProductStep::running, axis, values->grid, {values}));

  const auto grid = with_cuts(values->grid, axis, Cuts(spans));
  const auto lines = line_grid(grid, axis, usual_elements(values->grid) / spans.back());
  const auto fractions = per_chunk(ProductStep::span_products, axis, grid, {values});
  const auto exponents = extra_output(fractions, 1, DType::int64, grid);
  const auto carries =
      per_chunk(ProductStep::carries, axis, lines, {rechunk(fractions, lines), rechunk(exponents, lines)});
  return array_of(per_chunk(ProductStep::running, axis, values->grid, {values, rechunk(carries, grid)}));
}

}  // namespace

Array cumulative_prod(const Array& a, const CumulativeOptions& options) {
  return cumulative("cumulative_prod", a, options, 1, products_along);
}

}  // namespace shoal
