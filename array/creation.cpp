#include "array/expression.hpp"
#include "core/scalar_value.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace shoal {
namespace {

std::int64_t range_length(Scalar start, Scalar stop, Scalar step, bool real) {
  if (step.as<double>() == 0) fail(Errc::invalid_argument, "arange: the step is zero");
  long double length = 0;
  if (real) {
    length = std::ceil((stop.as<double>() - start.as<double>()) / step.as<double>());
  } else {
    using Wide = __int128_t;
    const auto sign = step.as<Wide>() > 0 ? 1 : -1;
    const auto stride = step.as<Wide>() * sign;
    const auto count = ((stop.as<Wide>() - start.as<Wide>()) * sign + stride - 1) / stride;
    length = static_cast<long double>(count);
  }
  if (std::isnan(length) || length > max_elements) {
    fail(Errc::invalid_argument, "arange: from {} to {} in steps of {} has no length that an array can have",
         to_string(start), to_string(stop), to_string(step));
  }
  return static_cast<std::int64_t>(std::max(length, 0.0L));
}

// Of two integers whose sum fits int64 or uint64.
Scalar whole_sum(Scalar a, Scalar b) {
  const auto sum = a.as<__int128_t>() + b.as<__int128_t>();
  return sum < 0 ? Scalar(static_cast<std::int64_t>(sum)) : Scalar(static_cast<std::uint64_t>(sum));
}

}  // namespace

Array zeros(const Shape& shape, const ArrayOptions& options) { return full(shape, 0.0, options); }
Array ones(const Shape& shape, const ArrayOptions& options) { return full(shape, 1.0, options); }

Array full(const Shape& shape, Scalar value, const ArrayOptions& options) {
  const auto dtype = options.dtype.value_or(value.dtype());
  auto grid = make_grid(checked_dims(shape), options.chunks, dtype);
  return array_of(constant(scalar_bits(value, dtype), dtype, std::move(grid)));
}

Array arange(Scalar stop, const ArrayOptions& options) { return arange(0, stop, 1, options); }
Array arange(Scalar start, Scalar stop, const ArrayOptions& options) { return arange(start, stop, 1, options); }

Array arange(Scalar start, Scalar stop, Scalar step, const ArrayOptions& options) {
  const auto widest = std::max({start.dtype(), stop.dtype(), step.dtype(), DType::int64});
  const auto dtype = options.dtype.value_or(widest);
  const auto length = range_length(start, stop, step, is_float(widest));
  const auto index =
      array_of(make_expression(expr::Position{{1}}, DType::int64, make_grid({length}, options.chunks, dtype)));
  if (length == 0) return index.astype(dtype);

  // As NumPy does, convert the first two values to the dtype, and go on by their difference.
  const auto second = start.as<double>() + step.as<double>();
  if (dtype == DType::boolean) {
    if (length > 2) fail(Errc::invalid_argument, "arange: a range of bool has at most 2 elements, not {}", length);
    return where(index == 0, start.as<bool>(), second != 0);
  }
  if (is_float(dtype)) {
    const auto rounded = [&](double value) { return dtype == DType::float32 ? static_cast<float>(value) : value; };
    const auto first = rounded(start.as<double>());
    return index.astype(dtype) * (length == 1 ? 0 : rounded(second) - first) + first;
  }
  // These throw if a value does not fit.
  scalar_bits(start, dtype);
  if (length > 1) scalar_bits(is_float(widest) ? Scalar(second) : whole_sum(start, step), dtype);
  if (!is_float(widest)) return (index * step.as<std::int64_t>() + start.as<std::int64_t>()).astype(dtype);
  const auto first = std::trunc(start.as<double>());
  const auto difference = length == 1 ? 0 : std::trunc(second) - first;
  return (index * difference + first).astype(dtype);
}

Array linspace(double start, double stop, Integer count, const LinspaceOptions& options) {
  const auto dtype = options.dtype.value_or(DType::float64);
  const auto grid = make_grid(checked_dims({count}), options.chunks, dtype);
  const auto index = array_of(make_expression(expr::Position{{1}}, DType::int64, grid));
  const auto steps = static_cast<double>(std::max<std::int64_t>(count.value() - (options.endpoint ? 1 : 0), 1));
  const auto step = (stop - start) / steps;
  // A step can underflow to zero where its multiples would not.
  auto values = (step == 0 ? index / steps * (stop - start) : index * step) + start;
  if (options.endpoint && count.value() > 1) values = where(index == count.value() - 1, stop, values);
  return (is_integer(dtype) ? floor(values) : values).astype(dtype);
}

Array eye(Integer size, const EyeOptions& options) { return eye(size, size, options); }

Array eye(Integer rows, Integer columns, const EyeOptions& options) {
  const auto dtype = options.dtype.value_or(DType::float64);
  const auto grid = make_grid(checked_dims({rows, columns}), options.chunks, dtype);
  return (array_of(make_expression(expr::Position{{-1, 1}}, DType::int64, grid)) == options.k).astype(dtype);
}

Array detail::from_bytes(std::span<const std::byte> values, DType dtype, const Shape& shape,
                         const ArrayOptions& options) {
  const auto dims = checked_dims(shape);
  const auto size = item_bytes(dtype);
  if (std::ssize(values) != product(dims) * size) {
    fail(Errc::invalid_argument, "from_array: {} values do not fill shape {}", std::ssize(values) / size,
         to_string(shape));
  }
  auto grid = make_grid(dims, options.chunks, options.dtype.value_or(dtype));
  auto memory = allocate_host(std::ssize(values));
  auto* packed = memory.get();
  for (std::int64_t chunk = 0, count = chunk_count(grid); chunk < count; ++chunk) {
    const auto box = chunk_box(grid, chunk);
    for_each_run(dims, box, size,
                 [&](auto from, auto to, auto count) { std::memcpy(packed + to, &values[from], count); });
    packed += product(box.shape) * size;
  }
  const auto host = make_expression(expr::Host{std::move(memory)}, dtype, std::move(grid));
  return array_of(cast(host, options.dtype.value_or(dtype)));
}

}  // namespace shoal
