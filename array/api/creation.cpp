#include "array/api/broadcast.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>

#include <algorithm>
#include <cstring>

namespace shoal {
Array zeros(const Shape& shape, const ArrayOptions& options) { return full(shape, 0.0, options); }
Array ones(const Shape& shape, const ArrayOptions& options) { return full(shape, 1.0, options); }

Array full(const Shape& shape, Scalar value, const ArrayOptions& options) {
  const auto dtype = options.dtype.value_or(value.dtype());
  auto grid = make_grid(checked_dims(shape), options.chunks);
  return array_of(filled(value, dtype, std::move(grid)));
}

Array linspace(double start, double stop, Integer count, const LinspaceOptions& options) {
  const auto dtype = options.dtype.value_or(DType::float64);
  const auto grid = make_grid(checked_dims({count}), options.chunks);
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
  const auto grid = make_grid(checked_dims({rows, columns}), options.chunks);
  return (array_of(make_expression(expr::Position{{-1, 1}}, DType::int64, grid)) == options.k).astype(dtype);
}

Array from_array(const HostArray& values, const ArrayOptions& options) {
  const auto& [shape, dtype, memory] = detail::Access::values(values);
  return detail::from_bytes({memory.get(), static_cast<std::size_t>(product(shape) * item_bytes(dtype))}, dtype, shape,
                            options);
}

Array detail::from_bytes(std::span<const std::byte> values, DType dtype, const Shape& shape,
                         const ArrayOptions& options) {
  const auto dims = checked_dims(shape);
  const auto size = item_bytes(dtype);
  if (std::ssize(values) != product(dims) * size) {
    fail(Errc::invalid_argument, "from_array: {} values do not fill shape {}", std::ssize(values) / size,
         to_string(shape));
  }
  auto grid = make_grid(dims, options.chunks);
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
