#include "array/lower/access.hpp"

#include <algorithm>

namespace shoal {

std::vector<Expr> expressions_of(std::span<const Array> arrays) {
  std::vector<Expr> expressions(arrays.size());
  std::ranges::transform(arrays, expressions.begin(), expression_of);
  return expressions;
}

std::vector<Array> arrays_of(std::span<const Expr> expressions) {
  std::vector<Array> arrays(expressions.size());
  std::ranges::transform(expressions, arrays.begin(), array_of);
  return arrays;
}

}  // namespace shoal
