#include "device/cpu/walk.hpp"

#include <algorithm>
#include <utility>

namespace shoal::cpu {

Walk::Walk(const Piece& walked) : piece(walked), tiling(tile(walked)), access(piece, tiling) {
  // A reduction's tiles are not free to differ.
  if (piece.reduced_axes == 0 && tiling.transposed_views != 0 && product(piece.shape) >= 4 * block_side * block_side) {
    tiling.tile_size = block_side * block_side;
    tiling.tile_columns = block_side;
  }
}

Tile Walk::locate(std::int64_t kept, std::int64_t reduced) const {
  const auto take = [&](const AxisGroup& group, std::int64_t count) {
    auto& index = group.reduced ? reduced : kept;
    return std::exchange(index, index / count) % count;
  };
  Tile tile;
  tile.column = take(tiling.columns, tiling.column_tiles()) * tiling.tile_columns;
  tile.row = take(tiling.rows, tiling.row_tiles()) * tiling.tile_rows();
  tile.outer_kept = kept;
  tile.outer_reduced = reduced;
  tile.height = std::min(tiling.tile_rows(), tiling.rows.size - tile.row);
  tile.width = std::min(tiling.tile_columns, tiling.columns.size - tile.column);
  return tile;
}

bool Walk::is_mirrored_by(const Walk& other) const {
  for (const auto* walk : {this, &other}) {
    const auto& own = walk->tiling;
    const bool is_matrix = walk->piece.reduced_axes == 0 ? own.outer_kept.size == 1 : own.in_squares;
    if (!is_matrix || own.transposed_views == 0) return false;
  }
  if (tiling.rows.size != other.tiling.columns.size || tiling.columns.size != other.tiling.rows.size) return false;
  for (std::size_t v = 1; v < piece.views.size(); ++v) {
    for (std::size_t w = 1; access.is_transposed(v) && w < piece.views.size(); ++w) {
      const auto& theirs = other.piece.views[w];
      if (theirs.data == piece.views[v].data && theirs.offset == piece.views[v].offset &&
          !other.access.is_transposed(w)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace shoal::cpu
