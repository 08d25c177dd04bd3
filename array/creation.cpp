#include "array/box_copy.hpp"
#include "array/expression.hpp"
#include "array/scalar_value.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>

#include <algorithm>
#include <cmath>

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
  if (is_float(dtype)) {
    const auto rounded = [&](double value) { return dtype == DType::float32 ? static_cast<float>(value) : value; };
    const auto first = rounded(start.as<double>());
    return index.astype(dtype) * (length == 1 ? 0 : rounded(second) - first) + first;
  }
  scalar_bits(start, dtype);  // throws if it does not fit
  if (!is_float(widest)) return (index * step.as<std::int64_t>() + start.as<std::int64_t>()).astype(dtype);
  const auto first = std::trunc(start.as<double>());
  const auto difference = length == 1 ? 0 : std::trunc(second) - first;
  return (index * difference + first).astype(dtype);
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
    pack_box(values.data(), dims, box, size, packed);
    packed += product(box.shape) * size;
  }
  const auto host = make_expression(expr::Host{std::move(memory)}, dtype, std::move(grid));
  return array_of(cast(host, options.dtype.value_or(dtype)));
}

}  // namespace shoal
