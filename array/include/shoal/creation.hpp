#pragma once

#include <shoal/array.hpp>
#include <shoal/host_array.hpp>

#include <ranges>
#include <span>

namespace shoal {

/// float64 unless the options say otherwise.
Array zeros(const Shape& shape, const ArrayOptions& options = {});
Array ones(const Shape& shape, const ArrayOptions& options = {});
/// The value's own dtype unless the options say otherwise.
Array full(const Shape& shape, Scalar value, const ArrayOptions& options = {});

/// start, start + step, ... up to but without stop. int64 if all three are integers, and else float64.
Array arange(Scalar stop, const ArrayOptions& options = {});
Array arange(Scalar start, Scalar stop, const ArrayOptions& options = {});
Array arange(Scalar start, Scalar stop, Scalar step, const ArrayOptions& options = {});

struct LinspaceOptions {
  SHOAL_NAMED_ONLY;
  bool endpoint = true;  ///< Whether the last value is `stop`.
  Chunks chunks{};
  std::optional<DType> dtype{};  ///< By default float64. Integers are rounded down.
};
/// `count` evenly spaced values.
Array linspace(double start, double stop, Integer count, const LinspaceOptions& options = {});

struct EyeOptions {
  SHOAL_NAMED_ONLY;
  std::int64_t k = 0;  ///< Which diagonal: positive ones lie above the main one.
  Chunks chunks{};
  std::optional<DType> dtype{};  ///< By default float64.
};
/// Ones on a diagonal, and zeros elsewhere.
Array eye(Integer size, const EyeOptions& options = {});
Array eye(Integer rows, Integer columns, const EyeOptions& options = {});

struct LikeOptions {
  SHOAL_NAMED_ONLY;
  std::optional<DType> dtype{};  ///< By default the model's.
};
/// The model's shape and chunks, on the same workers if it is persisted.
Array zeros_like(const Array& model, const LikeOptions& options = {});
Array ones_like(const Array& model, const LikeOptions& options = {});
Array full_like(const Array& model, Scalar value, const LikeOptions& options = {});

namespace detail {
Array from_bytes(std::span<const std::byte> values, DType dtype, const Shape& shape, const ArrayOptions& options);
}

/// An array of row-major values. They are copied, so the caller's buffer is free once this returns.
template <std::ranges::contiguous_range Range>
Array from_array(const Range& values, const Shape& shape, const ArrayOptions& options = {}) {
  return detail::from_bytes(std::as_bytes(std::span(values)), dtype_of<std::ranges::range_value_t<Range>>, shape,
                            options);
}
Array from_array(const HostArray& values, const ArrayOptions& options = {});

}  // namespace shoal
