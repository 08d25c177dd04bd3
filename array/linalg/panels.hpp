// The factorisations of square matrices that are spread over the workers. They go through the matrices panel by panel
// (routines/linalg/panels.hpp), and a stack of small matrices has one panel for many. No array is empty.
#pragma once

#include "array/linalg/stacks.hpp"

#include <shoal/linalg.hpp>

namespace shoal {

struct CholeskyFactor {
  Array lower;
  Array has_failed;  // for any matrix
};
// A task applies up to `at_once` earlier panels to a later one. That changes no bit.
CholeskyFactor cholesky_by_panels(const Array& a, std::int64_t at_once = 1);
std::int64_t panel_width(const Array& a);

// The right sides have the same dtype and stack as the triangles.
Array substituted(const Array& triangles, const Array& sides, const linalg::TriangularOptions& options);

// With partial pivoting.
class LuFactors {
 public:
  explicit LuFactors(const Array& a);

  Array solve(const Array& sides) const;
  Array pivots() const;
  // These have an entry for each matrix.
  Array is_singular() const;
  Array has_odd_swaps() const;

 private:
  Expr panels_;
  Expr orders_;  // of the rows, for each panel
};

}  // namespace shoal
