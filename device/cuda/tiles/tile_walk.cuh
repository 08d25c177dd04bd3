// How a block of threads finds a tile and its elements. NVRTC compiles this after the definitions that
// tile_source.cpp generates: Index, Result and the constants used here. device/tiling.hpp describes the walk.

constexpr int per_thread = tile_side * tile_side / threads;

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

// What pieces of one shape have in common.
struct Walk {
  long blocks, segment_stride;
  Group<outer_rank> outer;
  Group<1> rows;
  Group<1> columns;
};

struct Piece {
  long words_to_walk;
  long origins[views];  // an address, or a first position

  const Walk& walk() const { return *reinterpret_cast<const Walk*>(&words_to_walk + static_cast<int>(words_to_walk)); }
};

// A place in a tile, as a thread's first element and the way from there.
struct Place {
  int thread_y, thread_x, element_y = 0, element_x = 0;

  int y() const { return thread_y + element_y; }
  int x() const { return thread_x + element_x; }
};

// Of this thread's element i, which is element threadIdx.x + i * threads of the tile. A transposed view is read with
// rows and columns swapped, so that neighbouring threads read neighbouring memory.
Place place_of(int i, bool swapped = false) {
  const int thread = threadIdx.x % threads;
  const Place own{thread / tile_side, thread % tile_side, i * threads / tile_side, i * threads % tile_side};
  return swapped ? Place{own.thread_x, own.thread_y, own.element_x, own.element_y} : own;
}

struct Tile {
  const Piece& piece;
  Index outer, row, column;

  bool has(Place place) const {
    const auto left = [](Index size, Index start) {
      return static_cast<int>(min(size - min(start, size), Index{1024}));
    };
    return (place.y() < left(piece.walk().rows.size(), row)) & (place.x() < left(piece.walk().columns.size(), column));
  }

  long offset(int view, Place place) const {
    return piece.walk().outer.offset(view, outer) +
           piece.walk().rows.offset(view, row, place.thread_y, place.element_y) +
           piece.walk().columns.offset(view, column, place.thread_x, place.element_x);
  }

  long position(int view, Place place) const { return piece.origins[view] + offset(view, place); }

  template <class T>
  T* address(int view, Place place) const {
    return memory_at<T>(piece.origins[view]) + offset(view, place);
  }

  Tile mirrored_in(const Piece& mirror) const { return {mirror, outer, column, row}; }
};

// A piece that is its own mirror leaves what is below its diagonal to the blocks above.
bool is_left_to_mirror(const Tile& tile, const Piece& mirror) {
  return mirrored && tile.row > tile.column && tile.piece.origins[0] == mirror.origins[0];
}

// The sources of a view's values. drawn_view.cuh has one more.
struct Stored {
  template <class T>
  static void fetch(const Tile& tile, int view, bool swapped, const long*, T (&values)[per_thread]) {
#pragma unroll
    for (int i = 0; i < per_thread; ++i) {
      const T* address = tile.address<T>(view, place_of(i, swapped));
      values[i] = tile.has(place_of(i, swapped)) ? *address : convert<T>(1.0F);  // which takes no function's slow path
    }
  }
};

// Every row is the same, and a thread's elements are in one column.
struct Repeated {
  template <class T>
  static void fetch(const Tile& tile, int view, bool, const long*, T (&values)[per_thread]) {
    const T* address = tile.address<T>(view, place_of(0));
    const T value = tile.has(place_of(0)) ? *address : convert<T>(1.0F);
#pragma unroll
    for (int i = 0; i < per_thread; ++i) values[i] = value;
  }
};

struct Counted {
  template <class T>
  static void fetch(const Tile& tile, int view, bool swapped, const long*, T (&values)[per_thread]) {
#pragma unroll
    for (int i = 0; i < per_thread; ++i) values[i] = tile.position(view, place_of(i, swapped));
  }
};
