// The functions that make an axis longer, with its own elements or with a constant.
#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"
#include "array/api/lines.hpp"

#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal {
namespace {

// Repeats the array along a new axis at `place`, and merges that with its neighbour into `axis`.
Array copies(const char* function, const Array& a, int axis, int place, std::int64_t count) {
  if (count < 0) fail(Errc::invalid_argument, "{}: the count {} is negative", function, count);
  if (count == 1) return a;
  auto shape = expression_of(a)->shape();
  auto spread = shape;
  spread.insert(spread.begin() + place, count);
  const auto repeated = broadcast(expression_of(expand_dims(a, place)), checked_dims(spread));
  shape[axis] *= count;
  // Each chunk is one run of the merged axis.
  const auto length = grown_length(expression_of(a)->grid, axis, shape[axis]);
  auto grid = repeated->grid;
  const auto& inner = grid[axis + 1] = subdivided(grid[axis + 1], length);
  grid[axis] = subdivided(grid[axis], inner.count() > 1 ? 1 : length / std::max<std::int64_t>(inner.length(), 1));
  return array_of(rechunk(repeated, std::move(grid))).reshape(shape);
}

// What repeats for ever along the axis, beginning with the array itself.
Array period_of(const Array& a, int axis, PadMode mode) {
  const auto length = a.shape()[axis];
  if (mode == PadMode::symmetric) return concat({a, flip(a, axis)}, axis);
  return mode == PadMode::reflect && length > 2 ? concat({a, slice(a, axis, length - 2, length - 2, -1)}, axis) : a;
}

// The elements from `start` on, which lie wholly before the array or wholly after it.
Array margin(const Array& a, int axis, std::int64_t start, std::int64_t count, const PadOptions& options) {
  const auto& grid = expression_of(a)->grid;
  const auto own = with_cuts(grid, axis, Cuts::regular(count, grown_length(grid, axis, count)));
  const auto shape = checked_dims(shape_of(own));
  if (options.mode == PadMode::constant) return array_of(filled(options.constant_values, a.dtype(), own));
  const auto length = grid[axis].length();
  if (length == 0) fail(Errc::invalid_argument, "pad: axis {} is empty, so only a constant can extend it", axis);
  if (options.mode == PadMode::edge)
    return array_of(rechunk(broadcast(slice(expression_of(a), axis, start < 0 ? 0 : length - 1, 1), shape), own));
  const auto period = period_of(a, axis, options.mode);
  const auto cycle = period.shape()[axis];
  const auto first = (start % cycle + cycle) % cycle;
  return slice(copies("pad", period, axis, axis, ceil_div(first + count, cycle)), axis, first, count);
}

}  // namespace

Array repeat(const Array& a, Integer count, std::optional<int> axis) {
  const auto input = axis ? a : a.reshape({a.size()});
  const auto along = checked_axis("repeat", axis.value_or(0), input.shape().size());
  return copies("repeat", input, along, along + 1, count.value());
}

Array tile(const Array& a, const Shape& counts) {
  auto result = a;
  while (result.shape().size() < counts.size()) result = expand_dims(result);
  auto axis = result.ndim() - static_cast<int>(counts.size());
  for (const auto count : counts) {
    result = copies("tile", result, axis, axis, count);
    ++axis;
  }
  return result;
}

Array pad(const Array& a, const std::vector<PadWidth>& widths, const PadOptions& options) {
  if (widths.size() != 1 && widths.size() != a.shape().size())
    fail(Errc::invalid_argument, "pad: {} widths are given for shape {}", widths.size(), to_string(a.shape()));
  auto result = a;
  for (int axis = 0; axis < a.ndim(); ++axis) {
    const auto [before, after] = widths[widths.size() == 1 ? 0 : axis];
    if (std::min(before, after) < 0 || std::max(before, after) > max_elements)
      fail(Errc::invalid_argument, "pad: the widths {} and {} are not both from 0 to 2^59", before, after);
    std::vector parts{result};
    if (before > 0) parts.insert(parts.begin(), margin(result, axis, -before, before, options));
    if (after > 0) parts.push_back(margin(result, axis, a.shape()[axis], after, options));
    result = concat(parts, axis);
  }
  return result;
}

}  // namespace shoal
