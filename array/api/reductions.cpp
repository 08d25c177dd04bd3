#include "array/api/axis_list.hpp"
#include "array/api/broadcast.hpp"
#include "array/api/reduction_tree.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/reductions.hpp>

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

// An array and the axes that a call reduces.
class Reduction {
 public:
  Reduction(const char* function, const Array& array, const auto& options)
      : function_(function), shape_(expression_of(array)->shape()), keepdims_(options.keepdims) {
    for (const auto axis : checked_axes(function, options.axis, shape_.size())) {
      axes_ |= std::uint64_t{1} << axis;
      count_ *= shape_[axis];
    }
  }

  // The elements behind each result.
  std::int64_t count() const { return count_; }

  // The same, with results that broadcast against the array.
  Reduction keeping_axes() const {
    auto kept = *this;
    kept.keepdims_ = true;
    return kept;
  }

  // The first 64th of an array along the longest reduced axis. Nothing if that axis is short, if one kernel can
  // hold whole lines, or if a chunk has so few of the reduced elements that a third partial result is not worth it.
  std::optional<Array> first_64th(const Array& values) const {
    auto shape = shape_;
    std::int64_t* longest = nullptr;
    std::int64_t chunks = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!reduces(axis)) continue;
      chunks *= expression_of(values)->grid[axis].count();
      if (longest == nullptr || shape[axis] > *longest) longest = &shape[axis];
    }
    if (longest == nullptr || *longest < 1024 || count_ / chunks < 32) return {};
    if (chunks == 1 && order_of_chunk(expression_of(values)->grid, axes_, {count_}).segments == 1) return {};
    *longest = ceil_div(*longest, 64);
    return array_of(view(expression_of(values), identity_map(shape.size()), shape));
  }

  // `values` has the array's shape.
  Array fold(Op op, const Array& values) const { return with_kept_axes(reduce(expression_of(values), op, axes_)); }

  Array with_kept_axes(const Expr& result) const {
    if (!keepdims_) return array_of(result);
    auto shape = shape_;
    IndexMap map;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (reduces(axis)) {
        shape[axis] = 1;
      } else {
        map.push_back({static_cast<int>(axis)});
      }
    }
    return array_of(view(result, map, shape));
  }

  Array total(const Array& values) const { return fold(Op::add, values.astype(info(values.dtype()).accumulator)); }

  Array extreme(Op op, const Array& values) const {
    require_elements();
    if (!is_complex(values.dtype())) return fold(op, values.astype(widened(values.dtype()))).astype(values.dtype());
    // The real parts decide, and then the imaginary parts of those that tie.
    const auto first = where(isnan(values), NAN, real(values));
    const auto ties = first == keeping_axes().fold(op, first);
    const auto among_ties = op == Op::minimum || op == Op::fmin ? Op::fmin : Op::fmax;
    return make_complex(fold(op, first), fold(among_ties, where(ties, imag(values), NAN)));
  }

  // The first place of the extreme, or of a NaN.
  Array index_of(Op op, const Array& values) const {
    if (std::popcount(axes_) != 1 && std::popcount(axes_) != std::ssize(shape_)) {
      fail(Errc::invalid_argument, "{} takes one axis, or all", function_);
    }
    auto strides = row_major_strides(shape_);
    for (std::size_t axis = 0; std::popcount(axes_) == 1 && axis < strides.size(); ++axis)
      strides[axis] = reduces(axis) ? 1 : 0;
    require_elements();
    if (is_complex(values.dtype()))
      return index_of(Op::maximum, isnan(values) || values == keeping_axes().extreme(op, values));
    const auto input = cast(expression_of(values), widened(values.dtype()));
    const auto index = make_sibling(expr::Position{strides}, DType::int64, input->shared_grid, {});
    return with_kept_axes(reduce_to_index(input, index, op, axes_));
  }

 private:
  void require_elements() const {
    if (count_ == 0)
      fail(Errc::invalid_argument, "{}: shape {} has no elements along the reduced axes", function_, to_string(shape_));
  }

  bool reduces(std::size_t axis) const { return ((axes_ >> axis) & 1U) != 0; }

  const char* function_;
  Dims shape_;
  bool keepdims_;
  std::uint64_t axes_ = 0;
  std::int64_t count_ = 1;
};

// Narrower floats are accumulated in double precision, and rounded at the end.
Array rounded_like(const Array& input, const Array& result) {
  if (!is_inexact(input.dtype())) return result;
  return result.astype(is_complex(result.dtype()) ? input.dtype() : info(input.dtype()).real);
}

Array nan_as(const Array& a, double value) { return is_inexact(a.dtype()) ? where(isnan(a), value, a) : a; }

// The sum of squared differences from the mean. A large mean must not swamp those, so they are taken from the mean of a
// part, and corrected afterwards: then all of the array is read only once. Whatever the values, the mean of a 64th of
// them lies within 8 standard deviations, so the correction cancels at most 6 bits.
Array squared_deviations(const char* function, const Array& a, const VarianceOptions& options) {
  const auto mean_of = [&](const Array& values) {
    const auto kept = Reduction(function, values, options).keeping_axes();
    return kept.total(values) / kept.count();
  };
  const auto wide = a.astype(DType::float64);
  const Reduction reduction(function, a, options);
  const auto part = reduction.first_64th(wide);
  if (!part) return reduction.total(square(wide - mean_of(wide)));

  // Scaled down, a sum of finite values stays finite. That tells squares that have overflowed from an infinite input.
  constexpr double scale = 0x1p-64;
  const auto centre = mean_of(*part * scale) / scale;
  const auto deviations = wide - centre;
  const auto squares = reduction.total(square(deviations));
  const auto scaled_sum = reduction.total(deviations * scale);
  const auto sum = scaled_sum / scale;
  const auto corrected = maximum(squares - sum * (sum / reduction.count()), 0);
  return where(isinf(squares) && isfinite(scaled_sum), squares, corrected);
}

// Always float64.
Array variance(const char* function, const Array& a, const VarianceOptions& options, bool skip_nan) {
  if (is_complex(a.dtype())) {
    const auto of_part = [&](const Array& part) {
      return variance(function, skip_nan ? where(isnan(a), NAN, part) : part, options, skip_nan);
    };
    return of_part(real(a)) + of_part(imag(a));
  }
  const Reduction reduction(function, a, options);
  if (!skip_nan || !is_float(a.dtype())) {
    const auto freedom = std::max<std::int64_t>(reduction.count() - options.ddof, 0);
    return squared_deviations(function, a, options) / (skip_nan && freedom == 0 ? NAN : static_cast<double>(freedom));
  }
  const auto kept = reduction.keeping_axes();
  const auto mean = kept.total(nan_as(a.astype(DType::float64), 0)) / kept.total(!isnan(a));
  const auto freedom = reduction.total(!isnan(a)) - options.ddof;
  return where(freedom > 0, reduction.total(where(isnan(a), 0, square(a - mean.astype(DType::float64)))) / freedom,
               NAN);
}

Array index_skipping_nan(const char* function, Op op, const Array& a, const ReduceOptions& options) {
  const Reduction reduction(function, a, options);
  auto index = reduction.index_of(op, nan_as(a, op == Op::minimum ? HUGE_VAL : -HUGE_VAL));
  if (!is_inexact(a.dtype())) return index;
  return guarded(index, reduction.fold(Op::minimum, isnan(a)).any(),
                 fmt::format("{}: a slice holds nothing but NaN", function));
}

}  // namespace

Array Array::sum(const ReduceOptions& options) const {
  return rounded_like(*this, Reduction("sum", *this, options).total(*this));
}

Array Array::prod(const ReduceOptions& options) const {
  return rounded_like(*this, Reduction("prod", *this, options).fold(Op::multiply, astype(info(dtype()).accumulator)));
}

Array Array::mean(const ReduceOptions& options) const {
  const Reduction reduction("mean", *this, options);
  return rounded_like(*this, reduction.total(astype(in_double(dtype()))) / reduction.count());
}

Array Array::var(const VarianceOptions& options) const {
  return rounded_like(*this, variance("var", *this, options, false));
}
Array Array::std(const VarianceOptions& options) const {
  return rounded_like(*this, sqrt(variance("std", *this, options, false)));
}
Array Array::min(const ReduceOptions& options) const {
  return Reduction("min", *this, options).extreme(Op::minimum, *this);
}
Array Array::max(const ReduceOptions& options) const {
  return Reduction("max", *this, options).extreme(Op::maximum, *this);
}
Array Array::argmin(const ReduceOptions& options) const {
  return Reduction("argmin", *this, options).index_of(Op::minimum, *this);
}
Array Array::argmax(const ReduceOptions& options) const {
  return Reduction("argmax", *this, options).index_of(Op::maximum, *this);
}
Array Array::all(const ReduceOptions& options) const {
  return Reduction("all", *this, options).fold(Op::minimum, astype(DType::boolean));
}
Array Array::any(const ReduceOptions& options) const {
  return Reduction("any", *this, options).fold(Op::maximum, astype(DType::boolean));
}

Array count_nonzero(const Array& a, const ReduceOptions& options) {
  return Reduction("count_nonzero", a, options).total(a.astype(DType::boolean));
}

Array nansum(const Array& a, const ReduceOptions& options) { return nan_as(a, 0).sum(options); }
Array nanprod(const Array& a, const ReduceOptions& options) { return nan_as(a, 1).prod(options); }

Array nanmean(const Array& a, const ReduceOptions& options) {
  if (!is_inexact(a.dtype())) return a.mean(options);
  const Reduction reduction("nanmean", a, options);
  return rounded_like(a, reduction.total(nan_as(a, 0)) / reduction.total(!isnan(a)));
}

Array nanvar(const Array& a, const VarianceOptions& options) {
  return rounded_like(a, variance("nanvar", a, options, true));
}
Array nanstd(const Array& a, const VarianceOptions& options) {
  return rounded_like(a, sqrt(variance("nanstd", a, options, true)));
}
Array nanmin(const Array& a, const ReduceOptions& options) {
  return Reduction("nanmin", a, options).extreme(Op::fmin, a);
}
Array nanmax(const Array& a, const ReduceOptions& options) {
  return Reduction("nanmax", a, options).extreme(Op::fmax, a);
}
Array nanargmin(const Array& a, const ReduceOptions& options) {
  return index_skipping_nan("nanargmin", Op::minimum, a, options);
}
Array nanargmax(const Array& a, const ReduceOptions& options) {
  return index_skipping_nan("nanargmax", Op::maximum, a, options);
}

Array vector_norm(const Array& a, const NormOptions& options) {
  const Reduction reduction("vector_norm", a, options);
  const auto sizes = abs(a.astype(in_double(a.dtype())));
  const auto order = options.ord;
  if (order == 0) return rounded_like(a, reduction.total(sizes != 0).astype(DType::float64));
  if (order == 1) return rounded_like(a, reduction.total(sizes));
  if (order == HUGE_VAL) return rounded_like(a, maximum(reduction.fold(Op::maximum, sizes), 0));
  if (order == -HUGE_VAL) return rounded_like(a, reduction.extreme(Op::minimum, sizes));
  return rounded_like(a, pow(reduction.total(pow(sizes, order)), 1 / order));
}

}  // namespace shoal
