#include "array/axis_list.hpp"
#include "array/reduction_tree.hpp"

#include <shoal/elementwise.hpp>

namespace shoal {
namespace {

// An array and the axes that a call reduces.
class Reduction {
 public:
  Reduction(const char* function, const Array& array, const ReduceOptions& options)
      : function_(function), shape_(expression_of(array)->shape()), keepdims_(options.keepdims) {
    for (const auto axis : checked_axes(function, options.axis, shape_.size())) {
      axes_ |= std::uint64_t{1} << axis;
      count_ *= shape_[axis];
    }
  }

  // The elements behind each result.
  std::int64_t count() const { return count_; }

  // `values` has the array's shape.
  Array fold(Op op, const Array& values) const {
    if (count_ == 0 && (op == Op::minimum || op == Op::maximum)) {
      fail(Errc::invalid_argument, "{}: shape {} has no elements along the reduced axes", function_, to_string(shape_));
    }
    const auto result = reduce(expression_of(values), op, axes_);
    if (!keepdims_) return array_of(result);
    auto shape = shape_;
    IndexMap map;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (((axes_ >> axis) & 1U) != 0) {
        shape[axis] = 1;
      } else {
        map.push_back({static_cast<int>(axis)});
      }
    }
    return array_of(view(result, map, shape));
  }

 private:
  const char* function_;
  Dims shape_;
  bool keepdims_;
  std::uint64_t axes_ = 0;
  std::int64_t count_ = 1;
};

DType accumulator(DType dtype) {
  if (is_float(dtype)) return DType::float64;
  return is_unsigned_integer(dtype) ? DType::uint64 : DType::int64;
}

}  // namespace

Array Array::sum(const ReduceOptions& options) const {
  const auto total = Reduction("sum", *this, options).fold(Op::add, astype(accumulator(dtype())));
  return is_float(dtype()) ? total.astype(dtype()) : total;
}

Array Array::mean(const ReduceOptions& options) const {
  const Reduction reduction("mean", *this, options);
  const auto mean = reduction.fold(Op::add, astype(DType::float64)) / reduction.count();
  return is_float(dtype()) ? mean.astype(dtype()) : mean;
}

Array Array::min(const ReduceOptions& options) const {
  return Reduction("min", *this, options).fold(Op::minimum, *this);
}
Array Array::max(const ReduceOptions& options) const {
  return Reduction("max", *this, options).fold(Op::maximum, *this);
}

Array Array::sum(const Axes& axes) const { return sum({.axis = axes}); }
Array Array::mean(const Axes& axes) const { return mean({.axis = axes}); }
Array Array::min(const Axes& axes) const { return min({.axis = axes}); }
Array Array::max(const Axes& axes) const { return max({.axis = axes}); }

}  // namespace shoal
