#pragma once

#include <shoal/axes.hpp>
#include <shoal/chunks.hpp>
#include <shoal/index.hpp>
#include <shoal/scalar.hpp>

#include <memory>
#include <span>
#include <variant>

namespace shoal {

namespace detail {
struct Expression;
}

class Operand;

/// A chunked array that a `Client` has yet to compute, or has persisted. It is an immutable handle: copies are cheap,
/// and threads may share them. A wrong shape or dtype throws when the expression is built.
class [[nodiscard]] Array {
 public:
  /// An empty handle. Using it throws.
  Array() noexcept = default;
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;
  ~Array() = default;

  Shape shape() const;
  /// The number of axes.
  int ndim() const;
  /// The number of elements.
  std::int64_t size() const;
  DType dtype() const;
  /// The lengths of the chunks along each axis.
  std::vector<Shape> chunks() const;

  /// The axes reversed.
  Array T() const;
  /// Axis i of the result is axis `axes[i]` of this array.
  Array transpose(const std::vector<int>& axes) const;
  /// One length may be -1, to be worked out from the others.
  Array reshape(const Shape& shape) const;
  /// The same values in other chunks. Only the parts that a worker needs travel to it.
  Array rechunk(const Chunks& chunks) const;
  /// A float that an integer dtype cannot hold becomes what NumPy gives on x86. A complex number gives a real
  /// dtype its real part.
  Array astype(DType dtype) const;

  /// NumPy's indexing: a[0], a[Slice{2, 8, 3}], a[{ellipsis, newaxis, -1}], and a[{rows, columns}] with arrays of
  /// integers. What a mask selects has no shape yet, so for that there are Client::extract and Client::compress.
  Array operator[](const Index& index) const;
  Array operator[](std::initializer_list<Index> indexes) const;
  Array operator[](std::span<const Index> indexes) const;
#ifdef __cpp_multidimensional_subscript
  /// From C++23 on, a[1, 2] needs no braces.
  template <detail::OneIndex... Indexes>
    requires(sizeof...(Indexes) > 1)
  Array operator[](const Indexes&... indexes) const {
    return operator[](std::initializer_list<Index>{Index(indexes)...});
  }
#endif
  /// A copy with that region replaced. The values broadcast to it, and take this array's dtype. Where an array of
  /// indexes names an element twice, the last value wins. A mask must be the only array among the indexes.
  /// Complex values need a complex array.
  Array set(const std::vector<Index>& indexes, const Operand& values) const;

  /// Integers and bools accumulate in 64 bits, and narrower floats in double precision before they are rounded.
  Array sum(const ReduceOptions& options = {}) const;
  Array sum(const Axes& axes) const { return sum(ReduceOptions{.axis = axes}); }
  Array prod(const ReduceOptions& options = {}) const;
  Array prod(const Axes& axes) const { return prod(ReduceOptions{.axis = axes}); }
  /// float64 for integers and bools, and else the array's dtype. NaN where there are no elements.
  Array mean(const ReduceOptions& options = {}) const;
  Array mean(const Axes& axes) const { return mean(ReduceOptions{.axis = axes}); }
  Array var(const VarianceOptions& options = {}) const;
  Array var(const Axes& axes) const { return var(VarianceOptions{.axis = axes}); }
  Array std(const VarianceOptions& options = {}) const;
  Array std(const Axes& axes) const { return std(VarianceOptions{.axis = axes}); }
  /// NaN wins. These throw if a reduced axis is empty.
  Array min(const ReduceOptions& options = {}) const;
  Array min(const Axes& axes) const { return min(ReduceOptions{.axis = axes}); }
  Array max(const ReduceOptions& options = {}) const;
  Array max(const Axes& axes) const { return max(ReduceOptions{.axis = axes}); }
  /// The first place of the extreme, or of a NaN, along one axis or in the flattened array.
  Array argmin(const ReduceOptions& options = {}) const;
  Array argmin(const Axes& axes) const { return argmin(ReduceOptions{.axis = axes}); }
  Array argmax(const ReduceOptions& options = {}) const;
  Array argmax(const Axes& axes) const { return argmax(ReduceOptions{.axis = axes}); }
  Array all(const ReduceOptions& options = {}) const;
  Array all(const Axes& axes) const { return all(ReduceOptions{.axis = axes}); }
  Array any(const ReduceOptions& options = {}) const;
  Array any(const Axes& axes) const { return any(ReduceOptions{.axis = axes}); }

 private:
  friend struct detail::Access;
  friend class Index;

  std::shared_ptr<const detail::Expression> expression_;
};

/// Its shape, dtype and chunks.
std::string to_string(const Array& array);
std::ostream& operator<<(std::ostream& out, const Array& array);

/// An array or a C++ number, as the operand of an elementwise function.
class Operand {
 public:
  Operand(Array array) : value_(std::move(array)) {}
  Operand(Scalar number) : value_(number) {}
  template <class T>
    requires std::is_arithmetic_v<T> || detail::ComplexNumber<T>
  Operand(T number) : value_(Scalar(number)) {}

 private:
  friend struct detail::Access;

  std::variant<Array, Scalar> value_;
};

}  // namespace shoal
