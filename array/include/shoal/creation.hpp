#pragma once

#include <shoal/array.hpp>
#include <shoal/host_array.hpp>

#include <ranges>
#include <span>

namespace shoal {

/// float64 unless the options say otherwise.
Array zeros(const Shape& shape, const ArrayOptions& options = {});
Array ones(const Shape& shape, const ArrayOptions& options = {});
/// For an array whose values will all be replaced. They are unspecified. It is an object, so that an unqualified
/// empty(shape) still finds std::empty.
inline constexpr auto empty = [](const Shape& shape, const ArrayOptions& options = {}) {
  return zeros(shape, options);
};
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
inline Array empty_like(const Array& model, const LikeOptions& options = {}) { return zeros_like(model, options); }
Array full_like(const Array& model, Scalar value, const LikeOptions& options = {});

/// Each matrix with zeros above its diagonal `k`, which counts upwards from the main one.
Array tril(const Array& a, Integer k = 0);
/// Each matrix with zeros below that diagonal.
Array triu(const Array& a, Integer k = 0);
/// The matrix that has this vector on its diagonal `k`, or that diagonal of a matrix.
Array diag(const Array& a, Integer k = 0);

struct MeshOptions {
  SHOAL_NAMED_ONLY;
  enum Indexing { xy, ij };
  Indexing indexing = xy;  ///< With `xy`, the first vector runs along the second axis, and the second along the first.
};
/// For each vector of coordinates, its value at every point of their grid.
std::vector<Array> meshgrid(const std::vector<Array>& vectors, const MeshOptions& options = {});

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
