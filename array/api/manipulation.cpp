#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"
#include "array/api/result_grid.hpp"
#include "core/ir/graph.hpp"

#include <shoal/manipulation.hpp>

#include <algorithm>
#include <cmath>

namespace shoal {

Array squeeze(const Array& a, const Axes& axes) {
  const auto shape = a.shape();
  std::vector<Index> indexes(shape.size(), Slice{});
  for (const auto axis : checked_axes("squeeze", axes, shape.size())) {
    if (shape[axis] == 1) {
      indexes[axis] = 0;
    } else if (detail::Access::list(axes)) {
      fail(Errc::invalid_argument, "squeeze: axis {} of shape {} does not have length 1", axis, to_string(shape));
    }
  }
  return a[indexes];
}

Array expand_dims(const Array& a, int axis) {
  std::vector<Index> indexes(checked_axis("expand_dims", axis, a.shape().size() + 1), Slice{});
  indexes.emplace_back(newaxis);
  return a[indexes];
}

Array expand_dims(const Array& a, const Axes& axes) {
  const auto list = detail::Access::list(axes).value_or(Shape());
  std::vector<Index> indexes(a.shape().size() + list.size(), Slice{});
  if (list.empty()) return a;
  for (const auto axis : checked_axes("expand_dims", axes, indexes.size())) indexes[axis] = newaxis;
  return a[indexes];
}

Array moveaxis(const Array& a, const Axes& source, const Axes& destination) {
  const auto rank = a.shape().size();
  const auto from = checked_axes("moveaxis", source, rank);
  const auto to = checked_axes("moveaxis", destination, rank);
  if (from.size() != to.size())
    fail(Errc::invalid_argument, "moveaxis: {} axes are to go to {} places", from.size(), to.size());
  std::vector<int> order(rank, -1);
  for (std::size_t i = 0; i < from.size(); ++i) order[to[i]] = from[i];
  for (int axis = 0; axis < a.ndim(); ++axis) {
    if (std::ranges::count(from, axis) == 0) *std::ranges::find(order, -1) = axis;
  }
  return a.transpose(order);
}

Array swapaxes(const Array& a, int first, int second) {
  auto order = checked_axes("swapaxes", {}, a.shape().size());
  std::swap(order[checked_axis("swapaxes", first, order.size())],
            order[checked_axis("swapaxes", second, order.size())]);
  return a.transpose(order);
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  std::vector<Dims> all(shapes.size());
  std::ranges::transform(shapes, all.begin(), checked_dims);
  return common_shape("broadcast_shapes", all);
}

std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays) {
  std::vector<Expr> inputs(arrays.size());
  std::ranges::transform(arrays, inputs.begin(), expression_of);
  const auto shape = common_shape("broadcast_arrays", inputs);
  const auto grid = result_grid(shape, inputs);
  std::vector<Array> results(arrays.size());
  std::ranges::transform(inputs, results.begin(), [&](const Expr& input) {
    return array_of(rechunk(broadcast(suited_to(grid, input), shape), grid, HUGE_VAL));
  });
  return results;
}

Array broadcast_to(const Array& a, const Shape& shape) {
  const auto from = expression_of(a)->shape();
  const auto to = checked_dims(shape);
  if (from.size() > to.size() ||
      !std::equal(from.rbegin(), from.rend(), to.rbegin(), [](auto had, auto has) { return had == has || had == 1; })) {
    fail(Errc::invalid_argument, "shape {} does not broadcast to {}", to_string(from), to_string(shape));
  }
  const auto repeated = broadcast(expression_of(a), to);
  return array_of(rechunk(repeated, bounded(repeated->grid, largest_chunk(expression_of(a)->grid))));
}

Array flip(const Array& a, const Axes& axes) {
  std::vector<Index> indexes(a.shape().size(), Slice{});
  for (const auto axis : checked_axes("flip", axes, indexes.size())) indexes[axis] = Slice{.step = -1};
  return a[indexes];
}

Array roll(const Array& a, Integer shift, const Axes& axes) {
  if (const auto& list = detail::Access::list(axes)) return roll(a, Dims(list->size(), shift.value()), axes);
  return roll(a.reshape({a.size()}), shift, 0).reshape(a.shape()).rechunk(a.chunks());
}

Array roll(const Array& a, const Shape& shifts, const Axes& axes) {
  const auto list = detail::Access::list(axes).value_or(Shape());
  if (shifts.size() != list.size())
    fail(Errc::invalid_argument, "roll: {} shifts are given for {} axes", shifts.size(), list.size());
  auto rolled = expression_of(a);
  for (std::size_t i = 0; i < list.size(); ++i) {
    const auto axis = checked_axis("roll", list[i], rolled->rank());
    const auto length = rolled->grid[axis].length();
    const auto moved = length == 0 ? 0 : (shifts[i] % length + length) % length;
    if (moved == 0) continue;
    rolled = make_sibling(expr::Roll{axis, moved}, rolled->dtype, rolled->shared_grid, {rolled});
  }
  return array_of(rolled);
}

Array concat(const std::vector<Array>& arrays, int axis) {
  if (arrays.empty()) fail(Errc::invalid_argument, "concat needs an array");
  auto grid = expression_of(arrays[0])->grid;
  axis = checked_axis("concat", axis, grid.size());
  const auto dtype = common_dtype(std::vector<Operand>(arrays.begin(), arrays.end()));
  // Across the axis, the longest array decides the chunks.
  for (const auto& array : arrays) {
    const auto& own = expression_of(array)->grid;
    if (own.size() != grid.size() || shape_of(with_cuts(own, axis, grid[axis])) != shape_of(grid)) {
      fail(Errc::invalid_argument, "concat: shapes {} and {} differ in more than axis {}", to_string(arrays[0].shape()),
           to_string(array.shape()), axis);
    }
    if (own[axis].length() > grid[axis].length()) grid = own;
  }
  Expression::Inputs inputs;
  auto along = expression_of(arrays[0])->grid[axis];
  for (const auto& array : arrays) {
    const auto& own = expression_of(array)->grid[axis];
    if (!inputs.empty()) {
      checked_dims({along.length() + own.length()});
      along = Cuts::joined(along, own);
    }
    inputs.push_back(rechunk(cast(expression_of(array), dtype), with_cuts(grid, axis, own)));
  }
  grid[axis] = along;
  checked_dims(shape_of(grid));
  return array_of(inputs.size() == 1 ? inputs[0]
                                     : make_expression(expr::Concat{axis}, dtype, std::move(grid), std::move(inputs)));
}

Array stack(const std::vector<Array>& arrays, int axis) {
  std::vector<Array> expanded;
  for (const auto& array : arrays) {
    if (array.shape() != arrays[0].shape()) {
      fail(Errc::invalid_argument, "stack: shapes {} and {} differ", to_string(arrays[0].shape()),
           to_string(array.shape()));
    }
    expanded.push_back(expand_dims(array, axis));
  }
  return concat(expanded, axis);
}

std::vector<Array> unstack(const Array& a, int axis) {
  std::vector<Index> indexes(checked_axis("unstack", axis, a.shape().size()) + 1, Slice{});
  const auto count = a.shape()[indexes.size() - 1];
  if (count > max_graph_nodes)
    fail(Errc::invalid_argument, "unstack: {} arrays are more than the limit of {}", count, max_graph_nodes);
  std::vector<Array> parts(count);
  for (std::int64_t i = 0; i < count; ++i) {
    indexes.back() = i;
    parts[i] = a[indexes];
  }
  return parts;
}

}  // namespace shoal
