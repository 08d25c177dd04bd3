#pragma once

#include "core/ir/host_values.hpp"

#include <shoal/array.hpp>
#include <shoal/host_array.hpp>

namespace shoal {

using Expr = std::shared_ptr<const detail::Expression>;

namespace detail {

// The library's way into the public handles.
struct Access : HostAccess {
  static const auto& lengths(const Chunks& chunks) { return chunks.lengths_; }
  static const auto& list(const Axes& axes) { return axes.axes_; }
  static const auto& value(const Operand& operand) { return operand.value_; }

  static const auto& value(const Index& index) { return index.value_; }
  static const auto& values_of(const auto& per_axis) { return per_axis.values_; }

  static const Expr& expression(const Array& array) {
    if (!array.expression_) fail(Errc::invalid_argument, "this Array is an empty handle");
    return array.expression_;
  }
  static Array array(Expr expression) {
    Array array;
    array.expression_ = std::move(expression);
    return array;
  }
};

}  // namespace detail

inline const Expr& expression_of(const Array& array) { return detail::Access::expression(array); }
inline Array array_of(Expr expression) { return detail::Access::array(std::move(expression)); }
std::vector<Expr> expressions_of(std::span<const Array> arrays);
std::vector<Array> arrays_of(std::span<const Expr> expressions);

}  // namespace shoal
