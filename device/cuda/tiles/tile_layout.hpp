#pragma once

#include "device/cuda/kernel_arguments.hpp"
#include "device/device.hpp"
#include "device/tiling.hpp"

namespace shoal::cuda {

// What a kernel of square tiles fixes about the pieces that it runs. Lengths, strides and addresses are its arguments.
struct TileLayout {
  std::size_t views = 1;
  std::size_t scalar_words = 0;
  std::size_t outer_rank = 0;
  bool wide_indexes = false;
  bool in_squares = false;
  bool can_mirror = false;
  int tiles_in_flight = 1;  // whose reads start before the first is waited for
  std::uint64_t transposed_views = 0;
  std::uint64_t repeated_views = 0;  // the same in every row of a tile
  std::uint64_t drawn_views = 0;
  std::array<Distribution, max_views> distributions{};  // of those
  // If each piece comes with a mirror: for each view of the mirror, the piece's view of the same elements, or 0.
  std::array<std::uint8_t, max_views> mirror_sources{};

  bool is_transposed(std::size_t view) const { return ((transposed_views >> view) & 1U) != 0; }
  bool is_drawn(std::size_t view) const { return ((drawn_views >> view) & 1U) != 0; }
  bool mirrored() const { return mirror_sources != decltype(mirror_sources){}; }
  // The random values that it computes for an element of a piece, with that of the mirror.
  int draws_per_element() const;

  std::size_t walk_words() const { return 5 + (outer_rank + 2) * (1 + views); }
  std::size_t argument_words() const { return argument_words_for(scalar_words, 1 + views + walk_words()); }
  auto operator<=>(const TileLayout&) const = default;
};

TileLayout tile_layout(const Launch& launch, const Program& program, const Piece& piece, const Tiling& tiling);

// The kernel's Walk, which begins with its number of blocks.
Words tile_walk(const TileLayout& layout, const Piece& piece, const Tiling& tiling);

// Whether each even thread and the next have the two values of one pair of this drawn view, as drawn_view.cuh needs.
bool draws_whole_pairs(const TileLayout& layout, const Piece& piece, const Tiling& tiling, std::size_t view);

}  // namespace shoal::cuda
