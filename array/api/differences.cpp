#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"

#include <shoal/differences.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal {
namespace {

// Each order doubles the errors, so no float survives this many.
constexpr int max_order = 10'000;

// A number stands for one element of each line.
Array end_for(const Array& a, int axis, const Operand& given) {
  auto end = own_array(given);
  return end.ndim() > 0 ? end : broadcast_to(end, shape_of(with_cuts(expression_of(a)->grid, axis, Cuts::whole(1))));
}

// Differences along one axis of an array, whose points may be unevenly spaced.
class Stencils {
 public:
  Stencils(Array values, int axis, const Operand& spacing) : values_(std::move(values)), axis_(axis) {
    const auto given = own_array(spacing).astype(DType::float64);
    if (given.ndim() > 0 && given.shape() != Shape{length()}) {
      fail(Errc::invalid_argument, "gradient: coordinates of shape {} do not suit axis {}, of length {}",
           to_string(given.shape()), axis, length());
    }
    gaps_ = given.ndim() == 0 ? given : diff(given);
    for (int later = axis + 1; given.ndim() > 0 && later < values_.ndim(); ++later) gaps_ = expand_dims(gaps_, -1);
  }

  std::int64_t length() const { return values_.shape()[axis_]; }

  Array interior() const {
    const auto count = length() - 2;
    if (gaps_.ndim() == 0) return (at(2, count) - at(0, count)) / (2 * gaps_).astype(real(values_).dtype());
    const auto [left, right] = std::pair(gap(0, count), gap(1, count));
    return -right / (left * (left + right)) * at(0, count) + (right - left) / (left * right) * at(1, count) +
           left / (right * (left + right)) * at(2, count);
  }

  // `inwards` is 1 at the first point, and -1 at the last.
  Array end(int inwards, int order) const {
    const auto point = [&](int steps) { return at(inwards > 0 ? steps : length() - 1 - steps, 1); };
    const auto gap_after = [&](int steps) { return inwards * gap(inwards > 0 ? steps : length() - 2 - steps, 1); };
    const auto near = gap_after(0);
    if (order == 1) return (point(1) - point(0)) / near;
    const auto far = gap_after(1);
    return -(2 * near + far) / (near * (near + far)) * point(0) + (near + far) / (near * far) * point(1) -
           near / (far * (near + far)) * point(2);
  }

 private:
  Array at(std::int64_t first, std::int64_t count) const { return slice(values_, axis_, first, count); }
  Array gap(std::int64_t first, std::int64_t count) const {
    return gaps_.ndim() == 0 ? gaps_ : slice(gaps_, 0, first, count);
  }

  Array values_;
  int axis_;
  Array gaps_;  // one for all, or one after each point but the last
};

Array gradient_along(const Array& values, int axis, const Operand& spacing, int edge_order) {
  if (values.shape()[axis] <= edge_order) {
    fail(Errc::invalid_argument, "gradient: axis {} of shape {} needs at least {} elements", axis,
         to_string(values.shape()), edge_order + 1);
  }
  const Stencils stencils(values, axis, spacing);
  const auto along = [&](Slice part) {
    std::vector<Index> indexes(axis, Slice{});
    indexes.emplace_back(part);
    return indexes;
  };
  return values.set(along({1, -1}), stencils.interior())
      .set(along({0, 1}), stencils.end(1, edge_order))
      .set(along({.start = -1}), stencils.end(-1, edge_order));
}

}  // namespace

Array diff(const Array& a, const DiffOptions& options) {
  if (options.n < 0 || options.n > max_order)
    fail(Errc::invalid_argument, "diff: the order {} is not from 0 to {}", options.n, max_order);
  if (options.n == 0) return a;
  const auto axis = checked_axis("diff", options.axis, a.shape().size());
  std::vector parts{a};
  if (options.prepend) parts.insert(parts.begin(), end_for(a, axis, *options.prepend));
  if (options.append) parts.push_back(end_for(a, axis, *options.append));
  auto result = concat(parts, axis);
  if (options.n >= result.shape()[axis]) return slice(result, axis, 0, 0);
  for (int order = 0; order < options.n; ++order) {
    const auto count = result.shape()[axis] - 1;
    const auto [earlier, later] = std::pair(slice(result, axis, 0, count), slice(result, axis, 1, count));
    result = result.dtype() == DType::boolean ? later != earlier : later - earlier;
  }
  return result;
}

std::vector<Array> gradient(const Array& a, const GradientOptions& options) {
  const auto axes = checked_axes("gradient", options.axis, a.shape().size());
  const auto& spacing = options.spacing;
  if (spacing.size() > 1 && spacing.size() != axes.size())
    fail(Errc::invalid_argument, "gradient: {} spacings are given for {} axes", spacing.size(), axes.size());
  if (options.edge_order != 1 && options.edge_order != 2)
    fail(Errc::invalid_argument, "gradient: edge_order is 1 or 2, not {}", options.edge_order);
  const auto dtype = is_inexact(a.dtype()) ? a.dtype() : DType::float64;
  const auto values = a.astype(widened(dtype));
  std::vector<Array> derivatives(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto own = spacing.empty() ? Operand(1) : spacing[std::min(i, spacing.size() - 1)];
    derivatives[i] = gradient_along(values, axes[i], own, options.edge_order).astype(dtype);
  }
  return derivatives;
}

}  // namespace shoal
