// What a block does for a Program with a reduction. NVRTC compiles it after tile_values.cuh.

Result combine(Result a, const Result& b) {
  for (int n = 0; n < result_count; ++n) a.of[n] = combine(a.of[n], b.of[n]);
  return a;
}

// The output has all segments of one result, and then those of the next.
void store_partial(const Tile& tile, Place place, Index segment, const Result& result) {
  const Walk& walk = tile.piece.walk();
  Value* output = tile.address<Value>(0, place);
  for (int n = 0; n < result_count; ++n) output[(n * walk.segments + segment) * walk.kept_size] = result.of[n];
}

// One for each of this thread's elements of a tile.
struct Accumulators {
  Result of[per_thread];

  Accumulators() {
    for (Result& result : of) {
      for (Value& value : result.of) value = from_bits<Value>(identity);
    }
  }
  void add(int i, Result value) { of[i] = combine(of[i], value); }
};

// Folds the block's accumulators by halves into one, first within each thread and then within the first warp.
template <int side>
void fold_all(Accumulators own, const Tile& tile, Index segment) {
  __shared__ Result folded[threads];
  folded[threadIdx.x] = combine(combine(own.of[0], own.of[2]), combine(own.of[1], own.of[3]));
  __syncthreads();
  if (threadIdx.x >= 32) return;
  Result* lane = folded + threadIdx.x;
  const auto fold_four = [](const Result* of) { return combine(combine(of[0], of[128]), combine(of[64], of[192])); };
  *lane = combine(fold_four(lane), fold_four(lane + 32));
#pragma unroll 1
  for (int half = 16; half > 0; half /= 2) {
    __syncwarp();
    if (threadIdx.x < half) *lane = combine(*lane, lane[half]);
  }
  if (threadIdx.x == 0) store_partial(tile, {0, 0}, segment, folded[0]);
}

// Folds them by halves along the reduced axes.
void fold(const Accumulators& own, const Tile& tile, Index segment) {
  constexpr int height = rows_reduced ? 1 : tile_rows;
  constexpr int width = columns_reduced ? 1 : tile_columns;
  if constexpr (height * width == 1) {
    fold_all<0>(own, tile, segment);
  } else {
    __shared__ Result folded[tile_rows * tile_columns];
#pragma unroll
    for (int i = 0; i < per_thread; ++i) folded[threadIdx.x + i * threads] = own.of[i];
    __syncthreads();
#pragma unroll 1
    for (int half = tile_rows / 2; half >= height; half /= 2) {
#pragma unroll 1
      for (int at = threadIdx.x; at < half * tile_columns; at += threads) {
        folded[at] = combine(folded[at], folded[at + half * tile_columns]);
      }
      __syncthreads();
    }
#pragma unroll 1
    for (int half = tile_columns / 2; half >= width; half /= 2) {
#pragma unroll 1
      for (int n = threadIdx.x; n < height * half; n += threads) {
        const int at = (n >> (__ffs(half) - 1)) * tile_columns + (n & (half - 1));
        folded[at] = combine(folded[at], folded[at + half]);
      }
      __syncthreads();
    }
    for (int n = threadIdx.x; n < height * width; n += threads) {
      const Place place{n / width, n % width};
      if (tile.has(place)) store_partial(tile, place, segment, folded[place.y() * tile_columns + place.x()]);
    }
  }
}

// Calls use(step, side, i, result) for the tiles tile_at(0) to tile_at(steps - 1) in order, and for their mirrors on
// side 1. The reads of several tiles start before the first is waited for.
template <class TileAt, class Use>
void walk(Index steps, TileAt tile_at, const Piece& mirror, const unsigned long* scalars, Use use) {
#pragma unroll 1
  for (Index first = 0; first < steps; first += tiles_in_flight) {
    Values values[tiles_in_flight];
    Values mirror_values[tiles_in_flight];
#pragma unroll
    for (int n = 0; n < tiles_in_flight; ++n) {
      const Tile tile = tile_at(first + n);
      values[n] = read(tile, scalars);
      if constexpr (mirrored) mirror_values[n] = read_mirror(tile.mirrored_in(mirror), scalars, values[n]);
    }
#pragma unroll
    for (int n = 0; n < tiles_in_flight; ++n) {
      const Tile tile = tile_at(first + n);
      straighten(values[n], mirror_values[n]);
      for_each_result(tile, values[n], scalars, [&](int i, Result result) { use(first + n, 0, i, result); });
      if constexpr (mirrored) {
        for_each_result(tile.mirrored_in(mirror), mirror_values[n], scalars,
                        [&](int i, Result result) { use(first + n, 1, i, result); });
      }
    }
  }
}

void reduce_run(const Piece& piece, const unsigned long* scalars, Index kept, Index segment) {
  const Index reduced_tiles = piece.walk().reduced_tiles;
  const Index first = min(segment * static_cast<Index>(piece.walk().tiles_per_segment), reduced_tiles);
  const Index steps = min(static_cast<Index>(piece.walk().tiles_per_segment), reduced_tiles - first);
  const auto tile_at = [&](Index step) {
    Tile tile = locate(piece, kept, first + step);
    if (tiles_in_flight > 1 && step >= steps) tile.column = piece.walk().columns.size();  // which leaves it empty
    return tile;
  };
  Accumulators own;
  walk(steps, tile_at, piece, scalars, [&](Index, int, int i, Result result) { own.add(i, result); });
  fold(own, locate(piece, kept, 0), segment);
}

void reduce_square(const Piece& piece, const Piece& mirror, const unsigned long* scalars, Index square) {
  constexpr int length = square_tiles * tile_columns;
  const Index down = (piece.walk().rows.size() + length - 1) / length;
  const Index across = (piece.walk().columns.size() + length - 1) / length;
  const Tile corner{piece, 0, 0, square / across * tile_rows, square % across * tile_columns};
  if (is_left_to_mirror(corner, mirror)) return;

  const auto row_at = [](Index step) { return static_cast<Index>(square_walk >> (4 * step + 2)) % square_tiles; };
  const auto column_at = [](Index step) { return static_cast<Index>(square_walk >> (4 * step)) % square_tiles; };
  const auto tile_at = [&](Index step) {
    return Tile{piece, 0, 0, corner.row + row_at(step) * down * tile_rows,
                corner.column + column_at(step) * across * tile_columns};
  };
  Accumulators upper[2];
  Accumulators lower[2];
  walk(square_tiles * square_tiles, tile_at, mirror, scalars, [&](Index step, int side, int i, Result result) {
    if (side == 0 ? row_at(step) > column_at(step) : row_at(step) < column_at(step)) {
      lower[side].add(i, result);
    } else {
      upper[side].add(i, result);
    }
  });
  for (int i = 0; i < per_thread; ++i) {
    upper[0].add(i, lower[0].of[i]);
    upper[1].add(i, lower[1].of[i]);
  }
  fold_all<0>(upper[0], corner, square);
  if constexpr (mirrored) fold_all<1>(upper[1], corner.mirrored_in(mirror), square % across * down + square / across);
}

void run_block(const Piece& piece, const Piece& mirror, const unsigned long* scalars) {
  if constexpr (in_squares) {
    reduce_square(piece, mirror, scalars, blockIdx.x);
  } else {
    const unsigned kept_tiles = piece.walk().kept_tiles;
    reduce_run(piece, scalars, blockIdx.x % kept_tiles, blockIdx.x / kept_tiles);
  }
}
