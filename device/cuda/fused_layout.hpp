#pragma once

#include "device/device.hpp"
#include "device/tiling.hpp"

namespace shoal::cuda {

inline constexpr std::size_t draw_words = sizeof(Draw) / sizeof(std::int64_t);

// What a compiled kernel fixes about the pieces that it runs. Lengths, strides and addresses are its arguments.
struct Layout {
  std::size_t views = 1;
  std::size_t scalar_slots = 1;
  std::array<std::size_t, 4> ranks{};  // outer kept, outer reduced, rows, columns
  bool rows_reduced = false;
  bool columns_reduced = false;
  bool wide_indexes = false;
  std::int64_t tile_columns = tile_elements;
  std::uint32_t transposed_views = 0;
  bool in_squares = false;
  std::uint32_t repeated_views = 0;  // the same in every row of a tile
  std::uint32_t drawn_views = 0;
  std::array<Distribution, max_reads + 1> distributions{};  // of those
  // If each piece comes with a mirror: for each view of the mirror, the piece's view of the same elements, or 0.
  std::array<std::uint8_t, max_reads + 1> mirror_sources{};

  bool is_transposed(std::size_t view) const { return ((transposed_views >> view) & 1U) != 0; }
  bool is_drawn(std::size_t view) const { return ((drawn_views >> view) & 1U) != 0; }
  bool can_mirror() const;
  bool mirrored() const { return mirror_sources != decltype(mirror_sources){}; }
  // The random values that it computes for an element of a piece, with that of the mirror.
  int draws_per_element() const;

  // The sizes of the kernel's Piece, Walk and Arguments. A launch copies all of the last, used or not.
  std::size_t piece_words() const { return 1 + views; }
  std::size_t walk_words() const;
  std::size_t argument_words() const;

  auto operator<=>(const Layout&) const = default;
};

// In the order of the kernel's Walk.
inline std::array<const AxisGroup*, 4> tiling_groups(const Tiling& tiling) {
  return {&tiling.outer_kept, &tiling.outer_reduced, &tiling.rows, &tiling.columns};
}

Layout layout_of(const Launch& launch, const Piece& piece, const Tiling& tiling);

// Fills the kernel's scalars: the program's, then the Draw of each drawn view.
void write_scalars(std::int64_t* words, const Launch& launch);
void write_walk(std::int64_t* words, const Piece& piece, const Tiling& tiling);

}  // namespace shoal::cuda
