// What a block does for a piece that is folded in squares. NVRTC compiles it after tile_values.cuh.

// One for each of this thread's elements of a tile.
struct Accumulators {
  Result of[per_thread];

  Accumulators() {
#define SHOAL_RESET(view, T, Kept, identity, combine) result.of##view = identity;
    for (Result& result : of) {
      SHOAL_RESULTS(SHOAL_RESET)
    }
  }
  void add(int i, Result value) {
#define SHOAL_ADD(view, T, Kept, identity, combine) of[i].of##view = combine(of[i].of##view, value.of##view);
    SHOAL_RESULTS(SHOAL_ADD)
  }
};

// Folds a value of each thread by halves, within the first warp. The first thread has the result.
template <auto combine, class T>
T fold_block(T own, T* folded) {
  __syncthreads();
  folded[threadIdx.x] = own;
  __syncthreads();
  if (threadIdx.x >= 32) return own;
  T* lane = folded + threadIdx.x;
  const auto fold_four = [](const T* of) { return combine(combine(of[0], of[128]), combine(of[64], of[192])); };
  *lane = combine(fold_four(lane), fold_four(lane + 32));
#pragma unroll 1
  for (int half = 16; half > 0; half /= 2) {
    __syncwarp();
    if (threadIdx.x < half) *lane = combine(*lane, lane[half]);
  }
  return *lane;
}

void finish(Accumulators own, const Tile& tile, Index square) {
  alignas(16) __shared__ Indexed<long> room[threads];
  own.add(0, own.of[2]);
  own.add(1, own.of[3]);
  own.add(0, own.of[1]);
#define SHOAL_FINISH(view, T, Kept, identity, combine)                                                              \
  if (const Kept folded = fold_block<combine>(own.of[0].of##view, reinterpret_cast<Kept*>(room)); threadIdx.x == 0) \
    memory_at<T>(tile.piece.origins[view])[square * tile.piece.walk().segment_stride] = outcome(folded);
  SHOAL_RESULTS(SHOAL_FINISH)
}

void run_block(const Piece& piece, const Piece& mirror, const long* scalars) {
  constexpr int length = square_tiles * tile_side;
  const Index square = blockIdx.x;
  const Index down = (piece.walk().rows.size() + length - 1) / length;
  const Index across = (piece.walk().columns.size() + length - 1) / length;
  const Tile corner{piece, 0, square / across * tile_side, square % across * tile_side};
  if (is_left_to_mirror(corner, mirror)) return;

  const auto row_at = [](Index step) { return static_cast<Index>(square_walk >> (4 * step + 2)) % square_tiles; };
  const auto column_at = [](Index step) { return static_cast<Index>(square_walk >> (4 * step)) % square_tiles; };
  const auto tile_at = [&](Index step) {
    return Tile{piece, 0, corner.row + row_at(step) * down * tile_side,
                corner.column + column_at(step) * across * tile_side};
  };
  Accumulators upper[2];
  Accumulators lower[2];
  const auto add = [&](const Tile& tile, const Values& values, int side, bool is_lower) {
    for_each_result(tile, values, scalars, [&](int i, Result result) {
      if (is_lower) {
        lower[side].add(i, result);
      } else {
        upper[side].add(i, result);
      }
    });
  };
#pragma unroll 1
  for (Index first = 0; first < square_tiles * square_tiles; first += tiles_in_flight) {
    Values values[tiles_in_flight];
    Values mirror_values;
#pragma unroll
    for (int n = 0; n < tiles_in_flight; ++n) values[n] = read(tile_at(first + n), scalars);
    if constexpr (mirrored) mirror_values = read_mirror(tile_at(first).mirrored_in(mirror), scalars, values[0]);
#pragma unroll
    for (int n = 0; n < tiles_in_flight; ++n) {
      straighten(values[n], mirror_values);
      add(tile_at(first + n), values[n], 0, row_at(first + n) > column_at(first + n));
    }
    if constexpr (mirrored) add(tile_at(first).mirrored_in(mirror), mirror_values, 1, row_at(first) < column_at(first));
  }
  for (int i = 0; i < per_thread; ++i) {
    upper[0].add(i, lower[0].of[i]);
    upper[1].add(i, lower[1].of[i]);
  }
  finish(upper[0], corner, square);
  if constexpr (mirrored) finish(upper[1], corner.mirrored_in(mirror), square % across * down + square / across);
}
