#pragma once

#include <shoal/array.hpp>

namespace shoal {

using Labels = std::vector<int>;

// An array with a label for each axis, no two of them alike. Axes with the same label have the same length.
struct Labelled {
  bool has(int label) const;
  int axis_of(int label) const;
  // The array with its axes in this order, which names them all.
  Array arranged(const Labels& order) const;

  Array array;
  Labels labels;
};

// The sum, in the array's own dtype, along the axes whose labels are not kept.
Labelled summed(const Labelled& a, const Labels& kept);
// The same for the product of two arrays of one dtype.
Labelled contracted(const Labelled& a, const Labelled& b, const Labels& kept);

}  // namespace shoal
