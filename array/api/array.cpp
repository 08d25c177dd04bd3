#include "array/api/axis_list.hpp"
#include "array/lower/expression.hpp"

#include <numeric>

namespace shoal {

Shape Array::shape() const { return expression_of(*this)->shape(); }
int Array::ndim() const { return static_cast<int>(expression_of(*this)->rank()); }
std::int64_t Array::size() const { return product(expression_of(*this)->shape()); }
DType Array::dtype() const { return expression_of(*this)->dtype; }

std::vector<Shape> Array::chunks() const {
  std::vector<Shape> all;
  for (const auto& cuts : expression_of(*this)->grid) all.emplace_back(cuts.lengths());
  return all;
}

Array Array::T() const {
  std::vector<int> axes(expression_of(*this)->rank());
  std::iota(axes.rbegin(), axes.rend(), 0);
  return transpose(axes);
}

Array Array::transpose(const std::vector<int>& axes) const {
  const auto& input = expression_of(*this);
  const auto order = checked_axes("transpose", axes, input->rank());
  if (order.size() != input->rank()) {
    fail(Errc::invalid_argument, "transpose: {} axes are given for shape {}", order.size(), to_string(shape()));
  }
  IndexMap map(order.size());
  Dims lengths;
  for (const auto axis : order) {
    map[axis].axis = static_cast<int>(lengths.size());
    lengths.push_back(input->grid[axis].length());
  }
  return array_of(view(input, map, lengths));
}

Array Array::rechunk(const Chunks& chunks) const {
  const auto& input = expression_of(*this);
  return array_of(shoal::rechunk(input, make_grid(input->shape(), chunks)));
}

Array Array::astype(DType dtype) const {
  itemsize(dtype);  // throws for a value that is no dtype
  return array_of(cast(expression_of(*this), dtype));
}

}  // namespace shoal
