// Functions that move elements about. Slices, flips and new axes are views, which cost nothing until they are read.
#pragma once

#include <shoal/array.hpp>
#include <shoal/indexing.hpp>

#include <ranges>

namespace shoal {

/// As the members of Array.
inline Array reshape(const Array& a, const Shape& shape) { return a.reshape(shape); }
inline Array permute_dims(const Array& a, const std::vector<int>& axes) { return a.transpose(axes); }
inline Array astype(const Array& a, DType dtype) { return a.astype(dtype); }

/// Drops axes of length 1: these, or by default all.
Array squeeze(const Array& a, const Axes& axes = {});
/// Adds an axis of length 1, which is `axis` of the result.
Array expand_dims(const Array& a, int axis = 0);
/// The same for several axes, which must be listed.
Array expand_dims(const Array& a, const Axes& axes);
/// Moves these axes to those places, and keeps the others in their order.
Array moveaxis(const Array& a, const Axes& source, const Axes& destination);
Array swapaxes(const Array& a, int first, int second);
Array broadcast_to(const Array& a, const Shape& shape);
Shape broadcast_shapes(const std::vector<Shape>& shapes);
std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);
/// Reverses these axes, or by default all.
Array flip(const Array& a, const Axes& axes = {});
/// Moves elements `shift` places on along each of these axes, wrapping around; by default through the flattened array.
Array roll(const Array& a, Integer shift, const Axes& axes = {});
/// A shift for each of the axes, which must be listed.
Array roll(const Array& a, const Shape& shifts, const Axes& axes);

/// Joins arrays along an axis that they have, or along a new one. Their dtypes promote.
Array concat(const std::vector<Array>& arrays, int axis = 0);
Array stack(const std::vector<Array>& arrays, int axis = 0);
/// The array at each index along the axis.
std::vector<Array> unstack(const Array& a, int axis = 0);

/// Each element so many times in a row along an axis, by default of the flattened array. Client::repeat takes a count
/// for each element.
Array repeat(const Array& a, Integer count, std::optional<int> axis = {});
/// The whole array so many times along each of the last axes.
Array tile(const Array& a, const Shape& counts);

enum class PadMode {
  constant,
  edge,       ///< The element at the end.
  reflect,    ///< Mirrored about that element.
  symmetric,  ///< Mirrored with that element.
  wrap,       ///< The elements at the other end.
};
struct PadOptions {
  SHOAL_NAMED_ONLY;
  PadMode mode = PadMode::constant;
  Scalar constant_values = 0;
};
struct PadWidth {
  std::int64_t before, after;
};
/// One width for all the axes, or one for each.
Array pad(const Array& a, const std::vector<PadWidth>& widths, const PadOptions& options = {});
inline Array pad(const Array& a, Integer width, const PadOptions& options = {}) {
  return pad(a, std::vector{PadWidth{width.value(), width.value()}}, options);
}

/// Every window of this shape along these axes, by default all. The axes within a window come last in the result.
Array sliding_window_view(const Array& a, const Shape& window, const Axes& axes = {});

/// The elements at these indexes along an axis, by default of the flattened array. Negative ones count from the end.
Array take(const Array& a, const std::vector<std::int64_t>& indexes, std::optional<int> axis = {});
/// The same for any other range of integers.
template <std::ranges::input_range Range>
  requires std::constructible_from<Integer, std::ranges::range_value_t<Range>> &&
           (!std::convertible_to<Range, const std::vector<std::int64_t>&>)
Array take(const Array& a, Range&& indexes, std::optional<int> axis = {}) {
  std::vector<std::int64_t> all;
  for (const std::ranges::range_value_t<Range> index : std::forward<Range>(indexes))
    all.push_back(Integer(index).value());
  return take(a, all, axis);
}

}  // namespace shoal
