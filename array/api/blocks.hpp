#pragma once

#include "array/lower/expression.hpp"

// What the functions that work on whole chunks share.
namespace shoal {

// An array whose chunks are each made by a task that `task_for` describes. expr::Blocks says what `key` must hold.
Expr blocks(const Kernel& kernel, DType dtype, Grid grid, const std::vector<Expr>& inputs, ReplayKey key,
            expr::Blocks::TaskFor task_for);

// An array whose chunks are chunks of its inputs, as they are. By default it has the dtype of the first.
Expr picked(Grid grid, const std::vector<Expr>& inputs, ReplayKey key,
            const std::function<expr::InputChunk(std::int64_t chunk)>& pick, std::optional<DType> dtype = {});

// The array of one extra output of the tasks of `maker`, counted from 1. `grid` has as many chunks as the maker's.
Expr extra_output(const Expr& maker, std::uint32_t output, DType dtype, Grid grid);

// A shape as outer, length and inner.
Words around_axis(const Dims& shape, int axis);

Grid with_cuts(Grid grid, int axis, Cuts cuts);

// Splits the row-major index of a chunk at an axis.
struct ChunkAlong {
  ChunkAlong(const Grid& grid, int axis, std::int64_t chunk);

  // The chunk that is at `other` along the axis, in a grid that differs only there, with `count` chunks.
  std::int64_t in_grid(std::int64_t count, std::int64_t other) const {
    return (outer * count + other) * inner_count + inner;
  }

  std::int64_t outer, index, inner;
  std::int64_t inner_count = 1;
};

// `count` elements along an axis, from `start`.
Expr slice(const Expr& input, int axis, std::int64_t start, std::int64_t count, std::int64_t step = 1);
inline Array slice(const Array& a, int axis, std::int64_t start, std::int64_t count, std::int64_t step = 1) {
  return array_of(slice(expression_of(a), axis, start, count, step));
}

// Each element's index along an axis, as an int64.
Expr index_along(Grid grid, int axis);

}  // namespace shoal
