// NumPy works out a range's length and second value with Python's numbers, among which integers are exact. It converts
// the first two values to the dtype, and goes on by their difference.
#include "array/lower/expression.hpp"
#include "core/base/bits.hpp"
#include "core/ir/scalar_value.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace shoal {
namespace {

using Wide = __int128_t;

bool are_whole(Scalar a, Scalar b) { return !is_float(a.dtype()) && !is_float(b.dtype()); }

Scalar narrowed(Wide value) {
  if (value < std::numeric_limits<std::int64_t>::min() || value > std::numeric_limits<std::uint64_t>::max())
    return static_cast<double>(value);
  return value < 0 ? Scalar(static_cast<std::int64_t>(value)) : Scalar(static_cast<std::uint64_t>(value));
}

Scalar plus(Scalar a, Scalar b) {
  return are_whole(a, b) ? narrowed(a.as<Wide>() + b.as<Wide>()) : Scalar(a.as<double>() + b.as<double>());
}

Scalar minus(Scalar a, Scalar b) {
  return are_whole(a, b) ? narrowed(a.as<Wide>() - b.as<Wide>()) : Scalar(a.as<double>() - b.as<double>());
}

std::int64_t range_length(Scalar start, Scalar stop, Scalar step) {
  if (step.as<double>() == 0) fail(Errc::invalid_argument, "arange: the step is zero");
  long double length = 0;
  if (are_whole(start, stop) && !is_float(step.dtype())) {
    const auto sign = step.as<Wide>() > 0 ? 1 : -1;
    const auto stride = step.as<Wide>() * sign;
    const auto count = ((stop.as<Wide>() - start.as<Wide>()) * sign + stride - 1) / stride;
    length = static_cast<long double>(count);
  } else {
    const auto distance = minus(stop, start).as<double>();
    const auto steps = distance / step.as<double>();
    // A step may be so long that the quotient underflows, and the start still lies before the stop.
    length = steps == 0 && distance != 0 && !std::signbit(steps) ? 1 : std::ceil(steps);
  }
  if (std::isnan(length) || length > max_elements) {
    fail(Errc::invalid_argument, "arange: from {} to {} in steps of {} has no length that an array can have",
         to_string(start), to_string(stop), to_string(step));
  }
  return static_cast<std::int64_t>(std::max(length, 0.0L));
}

template <class T>
Array real_range(const Array& index, Scalar start, Scalar next) {
  const auto first = static_cast<T>(start.as<double>());
  const auto second = static_cast<T>(next.as<double>());
  const T difference = second - first;
  auto values = index.astype(dtype_of<T>) * difference + first;
  // The formula can miss the two values that are given: by a zero's sign, by rounding, or by overflow.
  if (to_bits(0 * difference + first) != to_bits(first)) values = where(index == 0, first, values);
  if (to_bits(difference + first) != to_bits(second)) values = where(index == 1, second, values);
  return values;
}

Array whole_range(const Array& index, Scalar start, Scalar next, DType dtype) {
  // These throw if a value does not fit. Later values wrap around.
  scalar_bits(start, dtype);
  scalar_bits(next, dtype);
  const auto first = start.as<Wide>();
  return (index * static_cast<std::int64_t>(next.as<Wide>() - first) + static_cast<std::int64_t>(first)).astype(dtype);
}

}  // namespace

Array arange(Scalar stop, const ArrayOptions& options) { return arange(0, stop, 1, options); }
Array arange(Scalar start, Scalar stop, const ArrayOptions& options) { return arange(start, stop, 1, options); }

Array arange(Scalar start, Scalar stop, Scalar step, const ArrayOptions& options) {
  auto widest = DType::int64;
  for (const auto each : {start, stop, step}) widest = common_number_dtype(widest, each.dtype());
  if (is_complex(widest)) fail(Errc::invalid_argument, "arange: the start, the stop and the step must be real");
  const auto dtype = options.dtype.value_or(widest);
  const auto length = range_length(start, stop, step);
  const auto index = array_of(make_expression(expr::Position{{1}}, DType::int64, make_grid({length}, options.chunks)));
  if (length == 0) return index.astype(dtype);

  const auto next = length == 1 ? start : plus(start, step);
  if (info(dtype).real == DType::float64) return real_range<double>(index, start, next).astype(dtype);
  if (is_inexact(dtype)) return real_range<float>(index, start, next).astype(dtype);
  if (is_integer(dtype)) return whole_range(index, start, next, dtype);
  if (length > 2) fail(Errc::invalid_argument, "arange: a range of bool has at most 2 elements, not {}", length);
  return where(index == 0, start.as<bool>(), next.as<bool>());
}

}  // namespace shoal
