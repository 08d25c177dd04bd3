#pragma once

#include <shoal/named_only.hpp>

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
  Axes(int axis) : axes_(std::vector<int>(1, axis)) {}
  Axes(std::initializer_list<int> axes) : axes_(axes) {}
  Axes(std::vector<int> axes) : axes_(std::move(axes)) {}

 private:
  friend struct detail::Access;

  std::optional<std::vector<int>> axes_;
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
