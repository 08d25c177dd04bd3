#pragma once

#include <shoal/axes.hpp>
#include <shoal/chunks.hpp>
#include <shoal/scalar.hpp>

#include <memory>
#include <variant>

namespace shoal {

namespace detail {
struct Expression;
}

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
  /// The number of elements.
  std::int64_t size() const;
  DType dtype() const;
  /// The lengths of the chunks along each axis.
  std::vector<Shape> chunks() const;

  /// The axes reversed.
  Array T() const;
  /// Axis i of the result is axis `axes[i]` of this array.
  Array transpose(const std::vector<int>& axes) const;
  Array astype(DType dtype) const;

  /// Integers and bools add up in 64 bits, and float32 in float64 before it is rounded.
  Array sum(const ReduceOptions& options = {}) const;
  Array sum(const Axes& axes) const;
  /// float32 for float32, and float64 for every other dtype. NaN where there are no elements.
  Array mean(const ReduceOptions& options = {}) const;
  Array mean(const Axes& axes) const;
  /// NaN wins. Throws if a reduced axis is empty.
  Array min(const ReduceOptions& options = {}) const;
  Array min(const Axes& axes) const;
  Array max(const ReduceOptions& options = {}) const;
  Array max(const Axes& axes) const;

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::Expression> expression_;
};

/// An array or a C++ number, as the operand of an elementwise function.
class Operand {
 public:
  Operand(Array array) : value_(std::move(array)) {}
  Operand(Scalar number) : value_(number) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T number) : value_(Scalar(number)) {}

 private:
  friend struct detail::Access;

  std::variant<Array, Scalar> value_;
};

}  // namespace shoal
