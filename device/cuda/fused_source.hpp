#pragma once

#include "device/tiling.hpp"

#include <string>

namespace shoal::cuda {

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
  // If each piece comes with a mirror: for each view of the mirror, the piece's view of the same elements, or 0.
  std::array<std::uint8_t, max_reads + 1> mirror_sources{};

  bool is_transposed(std::size_t view) const { return ((transposed_views >> view) & 1U) != 0; }
  bool can_mirror() const;
  bool mirrored() const { return mirror_sources != decltype(mirror_sources){}; }

  // The size of the kernel's Piece, and how many its Arguments hold.
  std::size_t piece_words() const;
  std::size_t piece_slots() const;
  // A launch copies the whole of the kernel's Arguments, used or not.
  std::size_t argument_words() const { return scalar_slots + piece_slots() * piece_words(); }

  auto operator<=>(const Layout&) const = default;
};

Layout layout_of(const Program& program, const Piece& piece, const Tiling& tiling);

// CUDA source without includes. Its kernel is named "fused".
std::string fused_source(const Program& program, const Layout& layout);

// Appends the kernel's Piece.
void append_piece(Words& arguments, const Piece& piece, const Tiling& tiling, std::span<const ViewType> types);

}  // namespace shoal::cuda
