#include "array/api/lines.hpp"

#include "array/api/blocks.hpp"
#include "core/ir/graph.hpp"

#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal {

std::int64_t usual_elements(const Grid& grid) { return std::max(largest_chunk(grid), small_chunk_elements); }

Cuts subdivided(const Cuts& cuts, std::int64_t length) {
  if (cuts.longest() <= length) return without_empty_chunks(cuts);
  if (cuts.length() / length > max_graph_nodes) refuse_too_many_chunks();
  Dims bounds{0};
  for (const auto whole : cuts.lengths()) {
    const auto end = bounds.back() + whole;
    for (auto parts = ceil_div(whole, length); parts > 0; --parts)
      bounds.push_back(bounds.back() + ceil_div(end - bounds.back(), parts));
  }
  return Cuts(std::move(bounds));
}

Grid with_at_most(Grid grid, std::int64_t elements) {
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    const auto later = largest_chunk(std::span(grid).subspan(axis + 1));
    grid[axis] = subdivided(grid[axis], std::max<std::int64_t>(elements / later, 1));
    elements /= std::max<std::int64_t>(grid[axis].longest(), 1);
  }
  return grid;
}

Grid line_grid(Grid grid, int axis, std::int64_t lines) {
  const auto length = grid[axis].length();
  return with_cuts(with_at_most(with_cuts(std::move(grid), axis, Cuts::whole(1)), lines), axis, Cuts::whole(length));
}

Array as_lines(const Array& a, int axis) {
  const auto& input = expression_of(a);
  const auto lines = usual_elements(input->grid) / std::max<std::int64_t>(input->grid[axis].length(), 1);
  return moveaxis(array_of(rechunk(input, line_grid(input->grid, axis, lines))), axis, -1);
}

std::int64_t stretched_length(const Grid& grid, int axis, std::int64_t length) {
  const auto& cuts = grid[axis];
  const auto automatic = automatic_chunk_elements / largest_chunk(with_cuts(grid, axis, Cuts::whole(1)));
  return std::max({cuts.longest(), std::min(automatic, ceil_div(length, cuts.count())), std::int64_t{1}});
}

std::int64_t grown_length(const Grid& grid, int axis, std::int64_t length) {
  constexpr std::int64_t very_many = 4096;
  const auto stretched = stretched_length(grid, axis, length);
  if (std::ranges::all_of(grid, [](const Cuts& cuts) { return cuts.count() == 1; })) return stretched;
  const auto small = small_chunk_elements / largest_chunk(with_cuts(grid, axis, Cuts::whole(1)));
  return std::max({grid[axis].longest(), std::min(stretched, std::max(small, length / very_many)), std::int64_t{1}});
}

}  // namespace shoal
