#pragma once

#include <shoal/array.hpp>

namespace shoal {

struct DiffOptions {
  SHOAL_NAMED_ONLY;
  int axis = -1;
  int n = 1;                         ///< How many times to take differences.
  std::optional<Operand> prepend{};  ///< What to put before the array first, along the axis.
  std::optional<Operand> append{};
};
/// Each element minus the one before it. For bools, whether the two differ.
Array diff(const Array& a, const DiffOptions& options = {});

struct GradientOptions {
  SHOAL_NAMED_ONLY;
  Axes axis{};
  /// One entry for all those axes, or one for each: the distance between neighbours, or an array of their coordinates.
  std::vector<Operand> spacing{};
  int edge_order = 1;  ///< Of the one-sided differences at the ends: 1 or 2.
};
/// The derivative along each of the axes, by central differences.
std::vector<Array> gradient(const Array& a, const GradientOptions& options = {});

}  // namespace shoal
