// How a block of threads finds and reads a tile. NVRTC compiles this after the definitions that fused_source.cpp
// generates: Index, Result, evaluate(), combine(), the constants used here, and two lists:
//
//   SHOAL_READS(READ)                READ(view, type, how) for each view that is read
//   SHOAL_MIRROR_READS(READ, SHARE)  the same for a mirror, but SHARE(view, source) where its piece has read the values
//
// device/tiling.hpp describes the walk.

constexpr int threads = 256;
constexpr int per_thread = 4;
constexpr int tile_rows = threads * per_thread / tile_columns;

// Its size, then each axis as its length and the stride of every view.
template <int rank>
struct Group {
  long words[1 + rank * (1 + views)];

  Index size() const { return static_cast<Index>(words[0]); }

  // Of the index tile + thread + element. Along one axis the terms stay apart, since each changes at its own pace.
  long offset(int view, Index tile, int thread = 0, int element = 0) const {
    if constexpr (rank == 1) return tile * words[2 + view] + thread * words[2 + view] + element * words[2 + view];
    Index index = tile + thread + element;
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

// A place in a tile, as a thread's first element and the way from there.
struct Place {
  int thread_y, thread_x, element_y = 0, element_x = 0;

  int y() const { return thread_y + element_y; }
  int x() const { return thread_x + element_x; }
  Place swapped() const { return {thread_x, thread_y, element_x, element_y}; }
};

// Of this thread's element i, which is element threadIdx.x + i * threads of the tile.
Place place_of(int i) {
  const int thread = threadIdx.x % threads;
  return {thread / tile_columns, thread % tile_columns, i * threads / tile_columns, i * threads % tile_columns};
}

struct Tile {
  const Piece& piece;
  Index outer_kept, outer_reduced, row, column;

  bool has(Place place) const {
    const auto left = [](Index size, Index start) {
      return static_cast<int>(min(size - min(start, size), Index{1024}));
    };
    return (place.y() < left(piece.rows.size(), row)) & (place.x() < left(piece.columns.size(), column));
  }

  long offset(int view, Place place) const {
    return piece.outer_kept.offset(view, outer_kept) + piece.outer_reduced.offset(view, outer_reduced) +
           piece.rows.offset(view, row, place.thread_y, place.element_y) +
           piece.columns.offset(view, column, place.thread_x, place.element_x);
  }

  template <class T>
  T* address(int view, Place place) const {
    T* data = reinterpret_cast<T*>(piece.origins[view]);
    __builtin_assume(__isGlobal(data));
    return data + offset(view, place);
  }

  Tile mirrored_in(const Piece& mirror) const { return {mirror, outer_kept, outer_reduced, column, row}; }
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

enum How { direct, transposed, position };

// This thread's elements of every view.
struct Values {
#define SHOAL_MEMBER(view, T, how) T of##view[per_thread];
  SHOAL_READS(SHOAL_MEMBER)
};

// A transposed view is read with rows and columns swapped, so that neighbouring threads read neighbouring memory.
template <class T, How how>
void read_view(const Tile& tile, int view, T (&values)[per_thread]) {
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
    const Place place = how == transposed ? place_of(i).swapped() : place_of(i);
    if constexpr (how == position) {
      values[i] = tile.piece.origins[view] + tile.offset(view, place);
    } else {
      const T* address = tile.address<T>(view, place);
      values[i] = tile.has(place) ? *address : T();
    }
  }
}

#define SHOAL_READ(view, T, how) read_view<T, how>(tile, view, values.of##view);

Values read(const Tile& tile) {
  Values values;
  SHOAL_READS(SHOAL_READ)
  return values;
}

// Of a view that one piece reads directly and its mirror transposed, each thread gets the same elements for both.
Values read_mirror(const Tile& tile, const Values& known) {
  Values values;
#define SHOAL_SHARE(view, source) \
  for (int i = 0; i < per_thread; ++i) values.of##view[i] = known.of##source[i];
  SHOAL_MIRROR_READS(SHOAL_READ, SHOAL_SHARE)
  return values;
}

// Transposed views are swapped back through shared memory, whose padding spreads a column over the banks.
template <class T, How how, int view, int side>
void swap_view(T (&values)[per_thread], bool back) {
  if constexpr (how == transposed) {
    __shared__ T staged[tile_columns][tile_rows + 1];
#pragma unroll
    for (int i = 0; i < per_thread; ++i) {
      if (back) {
        values[i] = staged[place_of(i).x()][place_of(i).y()];
      } else {
        staged[place_of(i).y()][place_of(i).x()] = values[i];
      }
    }
  }
}

template <int side>
void swap_views(Values& values, bool back) {
#define SHOAL_SWAP(view, T, how) swap_view<T, how, view, side>(values.of##view, back);
  SHOAL_READS(SHOAL_SWAP)
}

// Puts the values of a tile, and of its mirror if the kernel has one, in their places.
void straighten(Values& values, Values& mirror_values) {
  if constexpr (transposes) {
    if (reduces) __syncthreads();
    swap_views<0>(values, false);
    if constexpr (mirrored) swap_views<1>(mirror_values, false);
    __syncthreads();
    swap_views<0>(values, true);
    if constexpr (mirrored) swap_views<1>(mirror_values, true);
  }
}

// Calls use(i, result) for each of this thread's elements.
template <class Use>
void for_each_result(const Tile& tile, const Values& values, const unsigned long* scalars, Use use) {
#define SHOAL_PASS(view, T, how) , values.of##view[i]
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
    if (tile.has(place_of(i))) use(i, evaluate(scalars SHOAL_READS(SHOAL_PASS)));
  }
}
