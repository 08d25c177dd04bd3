#include "array/api/blocks.hpp"

namespace shoal {

Expr blocks(const Kernel& kernel, DType dtype, Grid grid, const std::vector<Expr>& inputs, ReplayKey key,
            expr::Blocks::TaskFor task_for) {
  return make_expression(expr::Blocks{encode(kernel), std::move(key), std::move(task_for)}, dtype, std::move(grid),
                         {inputs.begin(), inputs.end()});
}

Expr picked(Grid grid, const std::vector<Expr>& inputs, ReplayKey key,
            const std::function<expr::InputChunk(std::int64_t)>& pick, std::optional<DType> dtype) {
  const auto task_for = [pick](std::int64_t chunk, const Box&) {
    return expr::BlockTask{.inputs = {pick(chunk)}, .is_its_input = true};
  };
  return make_expression(expr::Blocks{{}, std::move(key), task_for}, dtype.value_or(inputs[0]->dtype), std::move(grid),
                         {inputs.begin(), inputs.end()});
}

Expr extra_output(const Expr& maker, std::uint32_t output, DType dtype, Grid grid) {
  const auto pick = [output](std::int64_t chunk) { return expr::InputChunk{0, chunk, output}; };
  return picked(std::move(grid), {maker}, ReplayKey("extra output", output), pick, dtype);
}

Words around_axis(const Dims& shape, int axis) {
  return {product({shape.begin(), shape.begin() + axis}), shape[axis],
          product({shape.begin() + axis + 1, shape.end()})};
}

Grid with_cuts(Grid grid, int axis, Cuts cuts) {
  grid[axis] = std::move(cuts);
  return grid;
}

ChunkAlong::ChunkAlong(const Grid& grid, int axis, std::int64_t chunk) {
  for (std::size_t after = axis + 1; after < grid.size(); ++after) inner_count *= grid[after].count();
  inner = chunk % inner_count;
  index = chunk / inner_count % grid[axis].count();
  outer = chunk / inner_count / grid[axis].count();
}

Expr slice(const Expr& input, int axis, std::int64_t start, std::int64_t count, std::int64_t step) {
  auto map = identity_map(input->rank());
  auto shape = input->shape();
  map[axis] = {axis, count > 0 ? start : 0, count > 1 ? step : 1};
  shape[axis] = count;
  return view(input, map, shape);
}

Expr index_along(Grid grid, int axis) {
  Dims strides(grid.size());
  strides[axis] = 1;
  return make_expression(expr::Position{strides}, DType::int64, std::move(grid));
}

}  // namespace shoal
