#pragma once

#include "array/expression.hpp"

namespace shoal {

// Folds `input` along the axes whose bits are set, and drops them. The tree depends only on the input's chunks.
Expr reduce(const Expr& input, Op op, std::uint64_t axes);

}  // namespace shoal
