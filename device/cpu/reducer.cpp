#include "device/cpu/reducer.hpp"

#include <algorithm>

namespace shoal::cpu {
namespace {

// A square's tiles lie this far apart, in elements along an axis.
std::int64_t spacing(std::int64_t tiles, const Tiling& tiling) {
  return ceil_div(tiles, square_tiles) * tiling.tile_columns;
}

}  // namespace

// Neighbouring squares, which take each step together as one large tile, so that memory is read in long rows.
struct Reducer::Block {
  Block(const Walk& of, std::int64_t row, std::int64_t column, bool mirrored)
      : walk(&of),
        down(spacing(of.tiling.row_tiles(), of.tiling)),
        across(spacing(of.tiling.column_tiles(), of.tiling)),
        first{.row = row,
              .column = column,
              .height = std::min(block_side, down - row),
              .width = std::min(block_side, across - column)},
        is_mirror(mirrored) {}

  const Walk* walk;
  std::int64_t down;
  std::int64_t across;
  Tile first;
  bool is_mirror;
};

Reducer::Reducer(const Program& program, std::int64_t capacity)
    : program_(program),
      item_bytes_(item_bytes(program.dtype())),
      bytes_per_result_(4 * capacity * item_bytes_),
      identity_(identity_bits(*program.reduction, program.dtype())),
      combine_(op_loop(*program.reduction, program.dtype())),
      evaluator_(program, capacity),
      accumulators_(allocate_host(static_cast<std::int64_t>(program.result_count()) * bytes_per_result_)) {}

void Reducer::run(const Walk& walk, const Walk* mirror) {
  const auto& tiling = walk.tiling;
  if (!tiling.in_squares) {
    for (std::int64_t kept = 0; kept < tiling.kept_tiles(); ++kept) {
      for (std::int64_t segment = 0; segment < walk.piece.segments; ++segment) reduce_run(walk, kept, segment);
    }
    return;
  }
  for (std::int64_t y = 0; y < spacing(tiling.row_tiles(), tiling); y += block_side) {
    for (auto x = mirror == &walk ? y : 0; x < spacing(tiling.column_tiles(), tiling); x += block_side) {
      std::vector<Block> blocks{{walk, y, x, false}};
      if (mirror != nullptr && (mirror != &walk || x != y)) blocks.emplace_back(*mirror, x, y, true);
      reduce_blocks(blocks);
    }
  }
}

void Reducer::reset(std::byte* accumulators, std::int64_t count) const {
  for (std::size_t result = 0; result < program_.result_count(); ++result) {
    fill(of_result(accumulators, result), identity_, item_bytes_, count);
  }
}

void Reducer::fold(std::byte* to, std::int64_t pitch, const std::byte* values, std::int64_t values_pitch,
                   std::int64_t height, std::int64_t width) const {
  if (width == pitch) return combine_(to, to, values, nullptr, height * width);
  for (std::int64_t y = 0; y < height; ++y) {
    auto* row = to + y * pitch * item_bytes_;
    combine_(row, row, values + y * values_pitch * item_bytes_, nullptr, width);
  }
}

void Reducer::fold_tile(std::byte* to, std::int64_t pitch, const Walk& walk, const Tile& tile) {
  evaluator_.evaluate(walk.access, tile, {}, [&](const Tile& part, const std::byte* /*last*/) {
    const auto y = part.row - tile.row;
    for (std::size_t result = 0; result < program_.result_count(); ++result) {
      fold(of_result(to, result) + y * pitch * item_bytes_, pitch, evaluator_.values_of(program_.result(result), y),
           part.width, part.height, part.width);
    }
  });
}

void Reducer::finish(std::byte* first, std::int64_t pitch, const Walk& walk, Tile left, std::int64_t segment) const {
  const auto& tiling = walk.tiling;
  if (tiling.rows.reduced) left.height = 1;
  if (tiling.columns.reduced) left.width = 1;
  for (std::size_t result = 0; result < program_.result_count(); ++result, segment += walk.piece.segments) {
    auto* own = of_result(first, result);
    for (auto half = tiling.tile_rows() / 2; tiling.rows.reduced && half > 0; half /= 2) {
      fold(own, pitch, own + half * pitch * item_bytes_, pitch, half, tiling.tile_columns);
    }
    for (auto half = tiling.tile_columns / 2; tiling.columns.reduced && half > 0; half /= 2) {
      fold(own, pitch, own + half * item_bytes_, pitch, left.height, half);
    }
    walk.access.store(left, segment * walk.piece.kept_size(), item_bytes_, own, pitch);
  }
}

void Reducer::reduce_run(const Walk& walk, std::int64_t kept, std::int64_t segment) {
  const auto& tiling = walk.tiling;
  reset(accumulators_.get(), tiling.tile_size);
  const auto per_segment = ceil_div(tiling.reduced_tiles(), walk.piece.segments);
  const auto end = std::min(tiling.reduced_tiles(), (segment + 1) * per_segment);
  for (auto reduced = segment * per_segment; reduced < end; ++reduced) {
    fold_tile(accumulators_.get(), tiling.tile_columns, walk, walk.locate(kept, reduced));
  }
  finish(accumulators_.get(), tiling.tile_columns, walk, walk.locate(kept, 0), segment);
}

void Reducer::reduce_blocks(std::span<const Block> blocks) {
  const auto set = [&](const Block& block, bool lower) {
    return accumulators_.get() + ((block.is_mirror ? 2 : 0) + (lower ? 1 : 0)) * block_side * block_side * item_bytes_;
  };
  for (const auto& block : blocks) {
    for (const bool lower : {false, true}) reset(set(block, lower), block.first.height * block.first.width);
  }
  for (std::int64_t step = 0; step < square_tiles * square_tiles; ++step) {
    const auto digit = static_cast<std::int64_t>((square_walk >> (4 * step)) & 15U);
    for (const auto& block : blocks) {
      const auto y = block.is_mirror ? digit % square_tiles : digit / square_tiles;
      const auto x = block.is_mirror ? digit / square_tiles : digit % square_tiles;
      Tile tile{.row = block.first.row + y * block.down, .column = block.first.column + x * block.across};
      tile.height = std::min(block.first.height, block.walk->tiling.rows.size - tile.row);
      tile.width = std::min(block.first.width, block.walk->tiling.columns.size - tile.column);
      if (tile.height > 0 && tile.width > 0) fold_tile(set(block, y > x), block.first.width, *block.walk, tile);
    }
  }
  for (const auto& block : blocks) {
    const auto& first = block.first;
    const auto side = block.walk->tiling.tile_columns;
    auto* upper = set(block, false);
    for (std::size_t result = 0; result < program_.result_count(); ++result) {
      auto* own = of_result(upper, result);
      combine_(own, own, of_result(set(block, true), result), nullptr, first.height * first.width);
    }
    for (std::int64_t y = 0; y < first.height; y += side) {
      for (std::int64_t x = 0; x < first.width; x += side) {
        const auto square = (first.row + y) / side * (block.across / side) + (first.column + x) / side;
        finish(upper + (y * first.width + x) * item_bytes_, first.width, *block.walk, {}, square);
      }
    }
  }
}

}  // namespace shoal::cpu
