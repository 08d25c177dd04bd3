#include "device/cpu/tile_access.hpp"

#include "device/cpu/moves.hpp"

#include <algorithm>
#include <cstring>

namespace shoal::cpu {
namespace {

// Calls visitor with the size as a constant, so that copying an element compiles to one move.
template <class Visitor>
void with_constant(std::int64_t item_bytes, Visitor visitor) {
  static_assert(std::ranges::all_of(dtype_table, [](const DTypeInfo& row) { return 16 % row.size_bytes == 0; }),
                "items of a new size need a line here");
  if (item_bytes == 16) return visitor(std::integral_constant<std::int64_t, 16>{});
  if (item_bytes == 8) return visitor(std::integral_constant<std::int64_t, 8>{});
  if (item_bytes == 4) return visitor(std::integral_constant<std::int64_t, 4>{});
  if (item_bytes == 2) return visitor(std::integral_constant<std::int64_t, 2>{});
  return visitor(std::integral_constant<std::int64_t, 1>{});
}

}  // namespace

std::int64_t TileAccess::outer_offset(const Tile& tile, std::size_t view) const {
  return piece_.views[view].offset + tiling_.outer.offset(tile.outer, view);
}

template <class Visitor>
void TileAccess::for_each(const Tile& tile, std::size_t view, std::int64_t item_bytes, Visitor visit) const {
  const auto& rows = tiling_.rows;
  const auto& columns = tiling_.columns;
  const auto outer = outer_offset(tile, view);
  const auto height = tile.height;
  const auto width = tile.width;

  if (columns.axes.size() > 1) {
    const auto& last = columns.axes.back();
    const auto step = last.strides[view];
    for (std::int64_t x = 0, run = 0; x < width; x += run) {
      run = std::min(width - x, last.length - (tile.column + x) % last.length);
      for (std::int64_t y = 0, corner = outer + columns.offset(tile.column + x, view); y < height; ++y) {
        const auto start = corner + rows.offset(tile.row + y, view);
        for (std::int64_t i = 0; i < run; ++i) visit(y, x + i, start + i * step);
      }
    }
    return;
  }

  const auto ask_for = [=, data = piece_.views[view].data](std::int64_t offset, std::int64_t count) {
    if (data != nullptr) prefetch(data + offset * item_bytes, count * item_bytes);
  };
  const auto stride = columns.axes.empty() ? 0 : columns.axes[0].strides[view];
  const auto corner = outer + tile.column * stride;
  const auto columns_left = columns.size - tile.column;
  if (is_transposed(view)) {
    constexpr std::int64_t band = 8;  // columns at a time, which fill a cache line of the register
    const auto row_stride = rows.axes[0].strides[view];
    const auto start = corner + tile.row * row_stride;
    for (std::int64_t first = 0; first < width; first += band) {
      for (auto x = first + 2 * band; row_stride == 1 && x < std::min(first + 3 * band, columns_left); ++x) {
        ask_for(start + x * stride, height);
      }
      const auto count = std::min(band, width - first);
      for (std::int64_t y = 0; y < height; ++y) {
        for (std::int64_t x = first; x < first + count; ++x) visit(y, x, start + x * stride + y * row_stride);
      }
    }
    return;
  }
  for (std::int64_t y = 0; y < height; ++y) {
    const auto start = corner + rows.offset(tile.row + y, view);
    if (stride == 1) {
      ask_for(start + width, std::min(width, columns_left - width));
#pragma omp simd
      for (std::int64_t x = 0; x < width; ++x) visit(y, x, start + x);
    } else if (stride == 0) {
#pragma omp simd
      for (std::int64_t x = 0; x < width; ++x) visit(y, x, start);
    } else {
      for (std::int64_t x = 0; x < width; ++x) visit(y, x, start + x * stride);
    }
  }
}

TileAccess::Contents TileAccess::contents(const Tile& tile, std::size_t view) const {
  return {outer_offset(tile, view), tiling_.rows.moves(view) ? tile.row : 0,
          tiling_.columns.moves(view) ? tile.column : 0, tile.height, tile.width};
}

Rows TileAccess::in_place(const Tile& tile, std::size_t view, std::int64_t item_bytes) const {
  const auto& columns = tiling_.columns.axes;
  const auto& rows = tiling_.rows.axes;
  if (columns.size() != 1 || columns[0].strides[view] != 1) return {};
  if (tile.height > 1 && (rows.size() > 1 || (!tile.by_rows && rows[0].strides[view] != tile.width))) return {};
  const auto offset = outer_offset(tile, view) + tiling_.rows.offset(tile.row, view) + tile.column;
  return {piece_.views[view].data + offset * item_bytes, tile.height > 1 ? rows[0].strides[view] * item_bytes : 0};
}

void TileAccess::load(const Tile& tile, std::size_t view, std::int64_t item_bytes, std::byte* to) const {
  const bool runs_down = is_transposed(view) && tiling_.rows.axes[0].strides[view] == 1;
  if (runs_down && can_transpose(item_bytes) && tile.height % 8 == 0 && tile.width % 8 == 0) {
    const auto stride = tiling_.columns.axes[0].strides[view];
    const auto* from =
        piece_.views[view].data + (outer_offset(tile, view) + tile.column * stride + tile.row) * item_bytes;
    return transpose(to, tile.width * item_bytes, from, stride * item_bytes, item_bytes, tile.height, tile.width);
  }
  const auto& rows = tiling_.rows.axes;
  if (rows.size() == 1 && rows[0].strides[view] == 1 && !tiling_.columns.moves(view)) {
    const auto* from = piece_.views[view].data + (outer_offset(tile, view) + tile.row) * item_bytes;
    return repeat_each(to, from, item_bytes, tile.height, tile.width);
  }
  with_constant(item_bytes, [&](auto size) {
    for_each(tile, view, size, [=, from = piece_.views[view].data, width = tile.width](auto y, auto x, auto offset) {
      std::memcpy(to + (y * width + x) * size, from + offset * size, size);
    });
  });
}

void TileAccess::load_positions(const Tile& tile, std::size_t view, std::byte* to) const {
  for_each(tile, view, 8,
           [positions = reinterpret_cast<std::int64_t*>(to), width = tile.width](auto y, auto x, auto offset) {
             positions[y * width + x] = offset;
           });
}

void TileAccess::store(const Tile& tile, std::size_t view, std::int64_t shift, std::int64_t item_bytes,
                       const std::byte* from) const {
  with_constant(item_bytes, [&](auto size) {
    for_each(tile, view, size,
             [=, to = piece_.views[view].data + shift * size, width = tile.width](auto y, auto x, auto offset) {
               std::memcpy(to + offset * size, from + (y * width + x) * size, size);
             });
  });
}

}  // namespace shoal::cpu
