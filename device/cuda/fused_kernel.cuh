// The kernel that runs a Program, compiled by NVRTC after the definitions that fused_source.cpp generates:
// Index, Result, evaluate(), combine(), the constants used here, and SHOAL_READS(X), which lists
// X(view, type, how) for each view that is read. device/tiling.hpp describes the walk.

constexpr int threads = 256;
constexpr int per_thread = 4;
constexpr int tile_rows = threads * per_thread / tile_columns;

// Its size, then each axis as its length and the stride of every view.
template <int rank>
struct Group {
  long words[1 + rank * (1 + views)];

  Index size() const { return static_cast<Index>(words[0]); }

  long offset(Index index, int view) const {
    long offset = 0;
#pragma unroll
    for (int axis = rank - 1; axis >= 0; --axis) {
      const int at = 1 + axis * (1 + views);
      const Index length = static_cast<Index>(words[at]);
      offset += static_cast<long>(axis == 0 ? index : index % length) * words[at + 1 + view];
      if (axis > 0) index /= length;
    }
    return offset;
  }
};

struct Piece {
  long kept_tiles, reduced_tiles, segments, tiles_per_segment, kept_size;
  long origins[views];  // an address, or a first position
  Group<outer_kept_rank> outer_kept;
  Group<outer_reduced_rank> outer_reduced;
  Group<row_rank> rows;
  Group<column_rank> columns;
};

struct Arguments {
  unsigned long scalars[scalar_slots];
  Piece pieces[piece_slots];
};

struct Tile {
  const Piece& piece;
  Index outer_kept, outer_reduced, row, column;

  bool has(int y, int x) const { return row + y < piece.rows.size() && column + x < piece.columns.size(); }

  long offset(int view, int y, int x) const {
    return piece.outer_kept.offset(outer_kept, view) + piece.outer_reduced.offset(outer_reduced, view) +
           piece.rows.offset(row + y, view) + piece.columns.offset(column + x, view);
  }

  template <class T>
  T& at(int view, int y, int x, long shift = 0) const {
    T* data = reinterpret_cast<T*>(piece.origins[view]);
    __builtin_assume(__isGlobal(data));
    return data[offset(view, y, x) + shift];
  }
};

// Takes the lowest digit, in base `count`, off an index. The last digit needs no division.
template <bool last>
Index take(Index& index, Index count) {
  if (last) return index;
  const Index digit = index % count;
  index /= count;
  return digit;
}

Tile locate(const Piece& piece, Index kept, Index reduced) {
  constexpr bool rows_last = (rows_reduced ? outer_reduced_rank : outer_kept_rank) == 0;
  constexpr bool columns_last = (columns_reduced ? outer_reduced_rank : outer_kept_rank) == 0 &&
                                (row_rank == 0 || rows_reduced != columns_reduced);
  const Index column =
      take<columns_last>(columns_reduced ? reduced : kept, (piece.columns.size() + tile_columns - 1) / tile_columns);
  const Index row =
      row_rank == 0 ? 0
                    : take<rows_last>(rows_reduced ? reduced : kept, (piece.rows.size() + tile_rows - 1) / tile_rows);
  return {piece, kept, reduced, row * tile_rows, column * tile_columns};
}

// Where this thread's element i lies in the tile.
int row_of(int i) { return (threadIdx.x + i * threads) / tile_columns; }
int column_of(int i) { return (threadIdx.x + i * threads) % tile_columns; }

enum How { direct, transposed, position };

// A transposed view is read with rows and columns swapped, so that neighbouring threads read neighbouring memory.
template <class T, How how>
void read(const Tile& tile, int view, T (&values)[per_thread]) {
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
    const int y = how == transposed ? column_of(i) : row_of(i);
    const int x = how == transposed ? row_of(i) : column_of(i);
    if constexpr (how == position) {
      values[i] = tile.piece.origins[view] + tile.offset(view, y, x);
    } else {
      values[i] = tile.has(y, x) ? tile.at<T>(view, y, x) : T();
    }
  }
}

// Swaps them back through shared memory, whose padding spreads a column over the banks.
template <class T, How how, int view>
void straighten(T (&values)[per_thread]) {
  if constexpr (how == transposed) {
    __shared__ T staged[tile_columns][tile_rows + 1];
    if (reduces) __syncthreads();
#pragma unroll
    for (int i = 0; i < per_thread; ++i) staged[row_of(i)][column_of(i)] = values[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < per_thread; ++i) values[i] = staged[column_of(i)][row_of(i)];
  }
}

// Calls use(i, value) for each of this thread's elements. Every read starts before the first is waited for.
template <class Use>
void for_each_value(const Tile& tile, const unsigned long* scalars, Use use) {
#define SHOAL_READ(view, T, how) \
  T values##view[per_thread];    \
  read<T, how>(tile, view, values##view);
#define SHOAL_STRAIGHTEN(view, T, how) straighten<T, how, view>(values##view);
#define SHOAL_PASS(view, T, how) , values##view[i]
  SHOAL_READS(SHOAL_READ)
  SHOAL_READS(SHOAL_STRAIGHTEN)
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
    if (tile.has(row_of(i), column_of(i))) use(i, evaluate(scalars SHOAL_READS(SHOAL_PASS)));
  }
}

void reduce(const Piece& piece, const unsigned long* scalars, Index kept, Index segment) {
  Result accumulators[per_thread];
#pragma unroll
  for (int i = 0; i < per_thread; ++i) accumulators[i] = from_bits<Result>(identity);
  const Index first = segment * static_cast<Index>(piece.tiles_per_segment);
  const Index end = min(first + static_cast<Index>(piece.tiles_per_segment), static_cast<Index>(piece.reduced_tiles));
#pragma unroll 2
  for (Index reduced = first; reduced < end; ++reduced) {
    for_each_value(locate(piece, kept, reduced), scalars,
                   [&](int i, Result value) { accumulators[i] = combine(accumulators[i], value); });
  }

  __shared__ Result folded[tile_rows * tile_columns];
#pragma unroll
  for (int i = 0; i < per_thread; ++i) folded[threadIdx.x + i * threads] = accumulators[i];
  __syncthreads();
  constexpr int height = rows_reduced ? 1 : tile_rows;
  constexpr int width = columns_reduced ? 1 : tile_columns;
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

  const Tile tile = locate(piece, kept, 0);
  for (int n = threadIdx.x; n < height * width; n += threads) {
    const int y = n / width;
    const int x = n % width;
    if (tile.has(y, x)) tile.at<Result>(0, y, x, segment * piece.kept_size) = folded[y * tile_columns + x];
  }
}

// The grid has a row of blocks for each piece, as long as the longest needs.
extern "C" __global__ void __launch_bounds__(threads) fused(const __grid_constant__ Arguments arguments) {
  const Piece& piece = arguments.pieces[blockIdx.y];
  if (blockIdx.x >= piece.kept_tiles * piece.segments) return;
  if constexpr (reduces) {
    const unsigned kept_tiles = piece.kept_tiles;
    reduce(piece, arguments.scalars, blockIdx.x % kept_tiles, blockIdx.x / kept_tiles);
  } else {
    const Tile tile = locate(piece, blockIdx.x, 0);
    for_each_value(tile, arguments.scalars,
                   [&](int i, Result value) { tile.at<Result>(0, row_of(i), column_of(i)) = value; });
  }
}
