// Sorting and searching. NaN comes after every number, in either direction, and the two zeros are equal. Complex
// numbers are ordered by their real parts first.
#pragma once

#include <shoal/array.hpp>

namespace shoal {

struct SortOptions {
  SHOAL_NAMED_ONLY;
  int axis = -1;
  bool descending = false;
  bool stable = true;  ///< Equal elements always keep their order, whatever this says.
};

Array sort(const Array& a, const SortOptions& options = {});
Array sort(const Array& a, std::integral auto axis) { return sort(a, {.axis = static_cast<int>(axis)}); }
/// The int64 indexes along the axis that would sort the array.
Array argsort(const Array& a, const SortOptions& options = {});
Array argsort(const Array& a, std::integral auto axis) { return argsort(a, {.axis = static_cast<int>(axis)}); }

struct TopKOptions {
  SHOAL_NAMED_ONLY;
  int axis = -1;
  bool largest = true;
};
struct TopK {
  Array values;
  Array indices;
};
/// The first `k` of a descending sort, or of an ascending one, without sorting the rest.
TopK top_k(const Array& a, Integer k, const TopKOptions& options = {});

struct SearchOptions {
  SHOAL_NAMED_ONLY;
  enum Side { left, right };
  Side side = left;               ///< Of the elements that equal the value.
  std::optional<Array> sorter{};  ///< The indexes that sort the array, if it is not sorted.
};
/// Where each value would go in an ascending array of one axis, to keep it sorted.
Array searchsorted(const Array& sorted, const Operand& values, const SearchOptions& options = {});

struct IsinOptions {
  SHOAL_NAMED_ONLY;
  bool invert = false;
};
/// Whether each element equals any of the candidates.
Array isin(const Operand& elements, const Operand& candidates, const IsinOptions& options = {});

}  // namespace shoal
