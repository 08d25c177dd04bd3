#include "array/api/reduction_tree.hpp"

#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"

#include <algorithm>

namespace shoal {
namespace {

// Lines this short are folded by elementwise ops, which fuse with anything.
constexpr std::int64_t max_unrolled_length = 4;
// So are this few partial results, which spares copying them into one chunk.
constexpr std::int64_t max_unrolled_partials = 8;
// One task gathers about as many partial results as a chunk of the input has elements, within these bounds.
constexpr std::int64_t min_gathered_elements = 1 << 13;
constexpr std::int64_t max_gathered_elements = 1 << 20;
constexpr std::int64_t min_gathered_chunks = 2;
constexpr std::int64_t max_gathered_chunks = 256;
// Where that is fewer chunks than this, so many are folded by elementwise ops instead.
constexpr std::int64_t elementwise_chunks = 4;

std::int64_t gathered_rows(const Expr& partials, std::int64_t chunk_elements) {
  return std::clamp(chunk_elements, min_gathered_elements, max_gathered_elements) /
         largest_chunk(std::span(partials->grid).subspan(1));
}

// The reduced axes, and the others.
std::pair<Grid, Grid> split_axes(const Grid& grid, std::uint64_t axes) {
  std::pair<Grid, Grid> both;
  for (std::size_t axis = 0; axis < grid.size(); ++axis)
    (((axes >> axis) & 1U) != 0 ? both.first : both.second).push_back(grid[axis]);
  return both;
}

// Joins neighbouring chunks of partial results.
Expr gather(const Expr& partials, std::int64_t chunk_elements) {
  auto grid = partials->grid;
  const auto& cuts = partials->grid[0];
  const auto rows = gathered_rows(partials, chunk_elements);
  Dims bounds{0};
  for (std::int64_t chunk = 0, joined = 1; chunk < cuts.count(); ++chunk, ++joined) {
    const auto end = cuts.start(chunk + 1);
    const bool full = joined >= max_gathered_chunks || (joined >= min_gathered_chunks && end - bounds.back() >= rows);
    if (end > bounds.back() && (full || end == cuts.length())) {
      bounds.push_back(end);
      joined = 0;
    }
  }
  grid[0] = Cuts(std::move(bounds));
  return partials->grid == grid ? partials
                                : make_expression(expr::Rechunk{}, partials->dtype, std::move(grid), {partials});
}

// The element of every line that has this row-major index within it.
Expr element_of_lines(const Expr& input, std::uint64_t axes, std::int64_t index) {
  const auto shape = shape_of(split_axes(input->grid, axes).second);
  IndexMap map(input->rank());
  auto kept = static_cast<int>(shape.size());
  for (auto axis = map.size(); axis-- > 0;) {
    if (((axes >> axis) & 1U) == 0) {
      map[axis].axis = --kept;
    } else {
      map[axis].start = index % input->grid[axis].length();
      index /= input->grid[axis].length();
    }
  }
  return view(input, map, shape);
}

Expr unrolled(const Expr& input, Op op, std::uint64_t axes, std::int64_t length) {
  auto result = element_of_lines(input, axes, 0);
  for (std::int64_t index = 1; index < length; ++index)
    result = combine(op, {result, element_of_lines(input, axes, index)});
  return result;
}

// Folds neighbouring rows, each a chunk of its own. The rows that are left over stay as they are.
Expr folded_rows(const Expr& partials, Op op) {
  const auto length = partials->grid[0].length();
  const auto count = length / elementwise_chunks;
  auto folded = slice(partials, 0, 0, count, elementwise_chunks);
  for (std::int64_t row = 1; row < elementwise_chunks; ++row)
    folded = combine(op, {folded, slice(partials, 0, row, count, elementwise_chunks)});
  // Fused with the next level, one task would hold many more chunks.
  folded = make_sibling(expr::Rechunk{true}, folded->dtype, folded->shared_grid, {folded});
  if (length % elementwise_chunks == 0) return folded;
  const auto rest = slice(partials, 0, count * elementwise_chunks, length % elementwise_chunks);
  return make_expression(expr::Concat{0}, folded->dtype,
                         with_cuts(folded->grid, 0, Cuts::joined(folded->grid[0], rest->grid[0])), {folded, rest});
}

Expr index_of_extreme(const Expr& values, const Expr& indexes, Op op, std::uint64_t axes, std::int64_t chunk_elements) {
  const auto found = partial_results({values, indexes}, op, axes);
  if (found->grid[0].length() == 1) return element_of_lines(found, 1, 0);
  return index_of_extreme(gather(partial_results({values}, op, axes), chunk_elements), gather(found, chunk_elements),
                          op, 1, chunk_elements);
}

}  // namespace

Expr partial_results(Expression::Inputs inputs, Op op, std::uint64_t axes) {
  const auto& grid = inputs[0]->grid;
  auto [reduced, kept] = split_axes(grid, axes);
  Dims bounds{0};
  for (std::int64_t chunk = 0, count = chunk_count(reduced); chunk < count; ++chunk) {
    const auto shape = chunk_box(reduced, chunk).shape;
    bounds.push_back(bounds.back() + (product(shape) == 0 ? 0 : order_of_chunk(grid, axes, shape).segments));
  }
  kept.insert(kept.begin(), Cuts(std::move(bounds)));
  const auto dtype = inputs.back()->dtype;
  return make_expression(expr::Reduce{op, axes}, dtype, std::move(kept), std::move(inputs));
}

Expr reduce(const Expr& input, Op op, std::uint64_t axes) {
  auto [reduced, kept] = split_axes(input->grid, axes);
  const auto length = product(shape_of(reduced));
  if (length == 0) return constant(identity_bits(op, input->dtype), input->dtype, std::move(kept));
  if (length > max_unrolled_length)
    return fold_partials(partial_results({input}, op, axes), op, largest_chunk(input->grid));
  const auto result = unrolled(input, op, axes, length);
  // A sum starts from zero, as NumPy's does, so it is never a negative zero.
  return op == Op::add && is_inexact(input->dtype) ? combine(op, {result, constant(0, input->dtype)}) : result;
}

Expr reduce_to_index(const Expr& values, const Expr& indexes, Op op, std::uint64_t axes) {
  return axes == 0 ? indexes : index_of_extreme(values, indexes, op, axes, largest_chunk(values->grid));
}

Expr fold_partials(Expr partials, Op op, std::int64_t chunk_elements) {
  // A reduction reads one chunk more quickly than as many views, unless each of those has a long row.
  const auto is_few = [&] {
    const auto& rows = partials->grid[0];
    return rows.length() == 1 || (rows.length() <= max_unrolled_partials && (rows.count() > 1 || partials->rank() > 1));
  };
  while (!is_few()) {
    const bool are_large =
        partials->grid[0].longest() == 1 && gathered_rows(partials, chunk_elements) <= elementwise_chunks;
    partials = are_large ? folded_rows(partials, op) : partial_results({gather(partials, chunk_elements)}, op, 1);
  }
  return unrolled(partials, op, 1, partials->grid[0].length());
}

}  // namespace shoal
