#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/reductions.hpp>
#include <shoal/sorting.hpp>
#include <shoal/statistics.hpp>

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

// The elements on either side of some quantiles, which run along the last axis. A NaN that counts makes both NaN.
struct Neighbours {
  Array lower, upper;
  Array fraction;  // of the way from the one to the other
};

// The elements behind each result, along a last axis.
class Samples {
 public:
  Samples(const char* function, const Array& a, const Axes& axes, bool keepdims) {
    const auto reduced = checked_axes(function, axes, a.shape().size());
    std::vector<int> order;
    Dims shape;
    std::int64_t length = 1;
    for (int axis = 0; axis < a.ndim(); ++axis) {
      const bool is_kept = std::ranges::count(reduced, axis) == 0;
      order.insert(is_kept ? order.begin() + std::ssize(shape) : order.end(), axis);
      is_kept ? shape.push_back(a.shape()[axis]) : void(length *= a.shape()[axis]);
      if (is_kept || keepdims) result_shape_.push_back(is_kept ? a.shape()[axis] : 1);
    }
    shape.push_back(length);
    lines_ = a.transpose(order).reshape(shape);
    if (length > 0) return;
    shape.back() = 1;
    lines_ = full(shape, NAN, {.dtype = is_inexact(a.dtype()) ? a.dtype() : DType::float64});
  }

  Neighbours around(const std::vector<double>& quantiles, bool skips_nan, QuantileMethod method) const {
    const auto axis = lines_.ndim() - 1;
    const auto count = std::ssize(quantiles);
    auto last = full(Dims(lines_.ndim(), 1), lines_.shape()[axis] - 1);
    if (skips_nan && is_inexact(lines_.dtype()))
      last = maximum(last - count_nonzero(isnan(lines_), {.axis = -1, .keepdims = true}), 0);
    auto place = last * from_array(quantiles, {count}, {.chunks = -1});
    if (method == QuantileMethod::nearest) place = round(place);
    const auto indexes = concat({floor(place).astype(DType::int64), ceil(place).astype(DType::int64), last}, -1);
    const auto picked = take_along_axis(sort(lines_), indexes);
    const auto greatest = slice(picked, axis, 2 * count, 1);
    const auto side = [&](std::int64_t first) {
      return where(isnan(greatest), greatest, slice(picked, axis, first, count));
    };
    return {side(0), side(count), place - floor(place)};
  }

  // From an array with the quantiles along its last axis.
  Array result(const Array& values, bool is_list) const {
    auto shape = result_shape_;
    if (is_list) shape.insert(shape.begin(), values.shape()[-1]);
    return moveaxis(values, -1, 0).reshape(shape);
  }

 private:
  Array lines_;
  Dims result_shape_;
};

Array rounded_like(const Array& elements, const Array& wide) {
  return is_inexact(elements.dtype()) ? wide.astype(elements.dtype()) : wide;
}

// From the nearer of the two, so that it never passes the other.
Array interpolated(const Neighbours& neighbours, const Array& fraction) {
  const auto lower = neighbours.lower.astype(DType::float64);
  const auto upper = neighbours.upper.astype(DType::float64);
  const auto gap = upper - lower;
  const auto between = where(fraction < 0.5, lower + gap * fraction, upper - gap * (1 - fraction));
  const auto weighted = lower * (1 - fraction) + upper * fraction;
  return rounded_like(neighbours.lower, where(lower == upper, lower, where(isinf(gap), weighted, between)));
}

Array median_of(const char* function, const Array& a, const ReduceOptions& options, bool skips_nan) {
  const Samples samples(function, a, options.axis, options.keepdims);
  const auto [lower, upper, fraction] = samples.around({0.5}, skips_nan, QuantileMethod::linear);
  const auto wide = lower.astype(in_double(lower.dtype()));
  return samples.result(rounded_like(lower, where(lower == upper, wide, (wide + upper) / 2)), false);
}

Array quantile_of(const char* function, const Array& a, const Quantiles& q, double whole,
                  const QuantileOptions& options, bool skips_nan) {
  if (is_complex(a.dtype())) fail(Errc::invalid_argument, "{} is not defined for {}", function, to_string(a.dtype()));
  auto fractions = q.values();
  for (auto& each : fractions) {
    if (std::isnan(each) || each < 0 || each > whole)
      fail(Errc::invalid_argument, "{}: {} is not from 0 to {}", function, each, whole);
    each /= whole;
  }
  const Samples samples(function, a, options.axis, options.keepdims);
  const auto neighbours = samples.around(fractions, skips_nan, options.method);
  auto values = options.method == QuantileMethod::higher ? neighbours.upper : neighbours.lower;
  if (options.method == QuantileMethod::linear) values = interpolated(neighbours, neighbours.fraction);
  if (options.method == QuantileMethod::midpoint) values = interpolated(neighbours, full({}, 0.5));
  return samples.result(values, q.is_list());
}

}  // namespace

Array median(const Array& a, const ReduceOptions& options) { return median_of("median", a, options, false); }
Array nanmedian(const Array& a, const ReduceOptions& options) { return median_of("nanmedian", a, options, true); }

Array quantile(const Array& a, const Quantiles& q, const QuantileOptions& options) {
  return quantile_of("quantile", a, q, 1, options, false);
}
Array percentile(const Array& a, const Quantiles& q, const QuantileOptions& options) {
  return quantile_of("percentile", a, q, 100, options, false);
}
Array nanquantile(const Array& a, const Quantiles& q, const QuantileOptions& options) {
  return quantile_of("nanquantile", a, q, 1, options, true);
}
Array nanpercentile(const Array& a, const Quantiles& q, const QuantileOptions& options) {
  return quantile_of("nanpercentile", a, q, 100, options, true);
}

}  // namespace shoal
