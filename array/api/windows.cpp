// Sliding windows are copied. A slice of them copies only the windows that it keeps, as every 512th of a spectrogram.
#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/api/halo.hpp"
#include "array/api/lines.hpp"
#include "core/ir/piece.hpp"

#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal {
namespace {

// Element j of window i is element i * hop + j * step of the input along the axis. The axis of j comes last.
struct Windows {
  int axis;
  std::int64_t count, hop;
  std::int64_t width, step;

  std::int64_t reach() const { return (width - 1) * step; }
  Expr of(const Expr& input) const;
  Expr copied(const Expr& input, const Grid& grid) const;
  Expr part(Expr input, const IndexMap& ranges, const Dims& shape) const;
};

Expr Windows::of(const Expr& input) const {
  auto grid = with_cuts(input->grid, axis, Cuts::whole(count));
  grid.push_back(Cuts::whole(width));
  if (product(checked_dims(shape_of(grid))) == 0) return constant(0, input->dtype, std::move(grid));
  const auto per_chunk = std::max<std::int64_t>(
      std::min(grown_length(input->grid, axis, count * width) / width, input->grid[axis].longest() / hop), 1);
  grid[axis] = Cuts::regular(count, per_chunk);
  const auto build = [*this, grid](const expr::Inputs& inputs, const Capacity&) { return copied(inputs[0], grid); };
  const auto build_part = [*this](const expr::Inputs& inputs, const IndexMap& ranges, const Dims& shape) {
    return part(inputs[0], ranges, shape);
  };
  return make_expression(expr::Tailored{build, build_part}, input->dtype, std::move(grid), {input});
}

// Each chunk of windows reads one chunk of the input, with its halo.
Expr Windows::copied(const Expr& input, const Grid& grid) const {
  const auto used = slice(input, axis, 0, (count - 1) * hop + reach() + 1);
  auto starts = grid[axis].bounds();
  for (auto& start : starts) start *= hop;
  starts.back() = used->grid[axis].length() - reach();
  if (reach() > 0) starts.push_back(used->grid[axis].length());
  const auto cut = rechunk(used, with_cuts(used->grid, axis, Cuts(std::move(starts))));
  Dims depth(input->rank());
  depth[axis] = reach();
  const auto sources = with_halos(cut, depth, std::vector(input->rank(), Boundary::nearest));

  const auto task_for = [*this, grid, from = sources->grid[axis], item = item_bytes(input->dtype)](std::int64_t chunk,
                                                                                                   const Box& box) {
    const ChunkAlong along(grid, axis, chunk);
    const auto lengths = around_axis({box.shape.begin(), box.shape.end() - 1}, axis);
    const auto inner = lengths[2];
    const Dims shape{lengths[0], lengths[1], inner, width};
    const View read{reach() * inner, {from.length(along.index) * inner, hop * inner, 1, step * inner}};
    expr::BlockTask task{{{0, along.in_grid(from.count(), along.index)}}, {}, product(shape) * item};
    if (product(shape) > 0) append(task.arguments, {shape, {{0, row_major_strides(shape)}, read}});
    return task;
  };
  return blocks(Program{.instructions = {{Opcode::load, input->dtype}}}, input->dtype, grid, {sources},
                ReplayKey("windows", axis, hop, step), task_for);
}

Expr Windows::part(Expr input, const IndexMap& ranges, const Dims& shape) const {
  const auto first = ranges[axis].start * hop + ranges.back().start * step;
  for (int other = 0; other < static_cast<int>(input->rank()); ++other) {
    input = other == axis ? slice(input, axis, first, input->grid[axis].length() - first)
                          : slice(input, other, ranges[other].start, shape[other], ranges[other].step);
  }
  return Windows{axis, shape[axis], hop * ranges[axis].step, shape.back(), step * ranges.back().step}.of(input);
}

}  // namespace

Array sliding_window_view(const Array& a, const Shape& window, const Axes& axes) {
  const auto list = checked_axes("sliding_window_view", axes, a.shape().size());
  if (list.size() != window.size()) {
    fail(Errc::invalid_argument, "sliding_window_view: a window of shape {} for {} axes", to_string(window),
         list.size());
  }
  auto result = expression_of(a);
  for (std::size_t i = 0; i < list.size(); ++i) {
    const auto length = a.shape()[list[i]];
    if (window[i] < 0 || window[i] > length) {
      fail(Errc::invalid_argument, "sliding_window_view: a window of {} does not fit axis {}, of length {}", window[i],
           list[i], length);
    }
    result = Windows{list[i], length - window[i] + 1, 1, window[i], 1}.of(result);
  }
  return array_of(result);
}

}  // namespace shoal
