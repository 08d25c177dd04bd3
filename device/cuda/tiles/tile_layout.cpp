#include "device/cuda/tiles/tile_layout.hpp"

#include <algorithm>
#include <bit>

namespace shoal::cuda {
namespace {

// Each takes 1 kB of shared memory for each byte of its items, and a block has 48.
int max_transposed_views(const Program& program) {
  const auto is_wide = [](const Instruction& each) { return each.code == Opcode::load && item_bytes(each.dtype) > 8; };
  return std::ranges::any_of(program.instructions, is_wide) ? 2 : 4;
}

// A short program waits for memory, and has registers to spare.
int tiles_in_flight(const Program& program, const TileLayout& layout) {
  const auto reads = layout.views - program.results.size();
  if (reads > 2 || weight_of(program) > 12 || layout.drawn_views != 0) return 1;
  std::int64_t bytes = 0;
  for (const auto& each : program.instructions) bytes += each.code == Opcode::load ? item_bytes(each.dtype) : 0;
  if (layout.in_squares) return layout.transposed_views != 0 ? 1 : bytes <= 4 ? 4 : 2;
  return bytes <= 4 ? 4 : bytes <= 8 ? 2 : 1;
}

}  // namespace

int TileLayout::draws_per_element() const {
  int draws = std::popcount(drawn_views);
  for (std::size_t view = 1; drawn_views != 0 && mirrored() && view < views; ++view) {
    if (is_drawn(view) && mirror_sources[view] == 0) ++draws;
  }
  return draws;
}

TileLayout tile_layout(const Launch& launch, const Program& program, const Piece& piece, const Tiling& tiling) {
  TileLayout layout{.views = piece.views.size(),
                    .scalar_words = program.scalars.size(),
                    .outer_rank = tiling.outer.axes.size(),
                    .wide_indexes = product(piece.shape) >= std::int64_t{1} << 31,
                    .in_squares = piece.order.in_squares(),
                    .transposed_views = tiling.transposed_views};
  const int most = max_transposed_views(program);
  while (std::popcount(layout.transposed_views) > most) layout.transposed_views &= layout.transposed_views - 1;
  layout.can_mirror = layout.transposed_views != 0 && 2 * std::popcount(layout.transposed_views) <= most;
  for (auto view = program.results.size(); view < layout.views; ++view) {
    if (!tiling.rows.moves(view)) layout.repeated_views |= std::uint64_t{1} << view;
    if (launch.draws[view] == nullptr) continue;
    layout.drawn_views |= std::uint64_t{1} << view;
    layout.distributions[view] = launch.draws[view]->distribution;
    layout.scalar_words += draw_words;
  }
  layout.tiles_in_flight = tiles_in_flight(program, layout);
  while (!layout.in_squares && layout.tiles_in_flight > tiling.column_tiles()) layout.tiles_in_flight /= 2;
  return layout;
}

Words tile_walk(const TileLayout& layout, const Piece& piece, const Tiling& tiling) {
  const auto blocks_across = ceil_div(tiling.column_tiles(), layout.tiles_in_flight);
  Words words{layout.in_squares ? piece.order.segments : tiling.outer.size * tiling.row_tiles() * blocks_across,
              piece.segment_stride};
  for (const auto* group : {&tiling.outer, &tiling.rows, &tiling.columns}) {
    words.push_back(group->size);
    for (const auto& axis : group->axes) {
      words.push_back(axis.length);
      words.insert(words.end(), axis.strides.begin(), axis.strides.end());
    }
  }
  return words;
}

bool draws_whole_pairs(const TileLayout& layout, const Piece& piece, const Tiling& tiling, std::size_t view) {
  const auto is_even = [&](const Axis& axis) { return axis.strides[view] % 2 == 0; };
  const auto& lanes = layout.is_transposed(view) ? tiling.rows : tiling.columns;
  const auto& other = layout.is_transposed(view) ? tiling.columns : tiling.rows;
  return piece.views[view].offset % 2 == 0 && lanes.axes[0].strides[view] == 1 && is_even(other.axes[0]) &&
         std::ranges::all_of(tiling.outer.axes, is_even);
}

}  // namespace shoal::cuda
