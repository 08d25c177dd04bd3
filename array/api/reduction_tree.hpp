#pragma once

#include "array/lower/expression.hpp"

namespace shoal {

// Folds `input` along the axes whose bits are set, and drops them. The tree depends only on the input's chunks.
Expr reduce(const Expr& input, Op op, std::uint64_t axes);

// The least of `indexes`, which has the same chunks, where `values` is NaN or else has its extreme along those axes.
Expr reduce_to_index(const Expr& values, const Expr& indexes, Op op, std::uint64_t axes);

// The first level of that tree, as expr::Reduce describes it. No line is empty.
Expr partial_results(Expression::Inputs inputs, Op op, std::uint64_t axes);

// Folds the first axis, along which the chunks are short and many.
// `chunk_elements` is the size of the chunks that they came from.
Expr fold_partials(Expr partials, Op op, std::int64_t chunk_elements);

}  // namespace shoal
