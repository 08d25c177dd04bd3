#pragma once

#include <shoal/named_only.hpp>
#include <shoal/shape.hpp>

#include <initializer_list>
#include <optional>
#include <vector>

namespace shoal {

namespace detail {
struct Access;
}

/// Some axes of an array. Negative ones count from the last.
class Axes {
 public:
  /// All of them.
  Axes() = default;
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Axes(T axis) : axes_(Shape{axis}) {}
  Axes(std::initializer_list<Integer> axes) : axes_(Shape(axes)) {}
  Axes(const std::vector<int>& axes) : axes_(std::vector<std::int64_t>(axes.begin(), axes.end())) {}

 private:
  friend struct detail::Access;

  std::optional<Shape> axes_;
};

struct ReduceOptions {
  SHOAL_NAMED_ONLY;
  Axes axis{};
  bool keepdims = false;  ///< Leave the reduced axes in the result, with length 1.
};

struct VarianceOptions {
  SHOAL_NAMED_ONLY;
  Axes axis{};
  bool keepdims = false;
  int ddof = 0;  ///< Divide by this many fewer than the number of elements.
};

}  // namespace shoal
