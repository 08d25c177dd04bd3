// Chunks for the functions that need whole lines along an axis, or that change its length.
#pragma once

#include "array/lower/expression.hpp"

namespace shoal {

// A chunk may grow to this, however small the user's chunks are.
inline constexpr std::int64_t small_chunk_elements = 1 << 12;

// How many elements the chunks may have that are cut anew from these.
std::int64_t usual_elements(const Grid& grid);

// Each chunk in equal parts of at most `length`, and no empty chunks.
Cuts subdivided(const Cuts& cuts, std::int64_t length);
// The chunks cut down to so many elements, along the first axes first.
Grid with_at_most(Grid grid, std::int64_t elements);
// The axis whole, and the others cut so that a chunk has so many lines at most.
Grid line_grid(Grid grid, int axis, std::int64_t lines);

// The array in whole lines of the usual chunks, with the axis moved to the end.
Array as_lines(const Array& a, int axis);

// A chunk's length along an axis that will have `length` elements. The axis keeps its number of chunks, unless they
// would be smaller than they were, or larger than both that and the automatic ones.
std::int64_t stretched_length(const Grid& grid, int axis, std::int64_t length);
// The same, but where the user has cut the array, its chunks keep their size unless they would be very many.
std::int64_t grown_length(const Grid& grid, int axis, std::int64_t length);

}  // namespace shoal
