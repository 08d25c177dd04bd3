// In which chunks a stored array is read.
#pragma once

#include "array/lower/grid.hpp"
#include "storage/base/source.hpp"

namespace shoal {

// Lengths for chunks of at most so many elements, with whole rows where they fit. Those are one run of a row-major
// file.
Dims row_lengths(const Dims& shape, std::int64_t elements);

// The shape of the least that a task reads: a stored chunk, or about a megabyte of an array in one piece.
Dims cell_of(const StoredSource& source);

// Whole multiples of the stored chunks, and of the shards unless those are too large for a task.
Grid automatic_grid(const StoredSource& source);

// `wanted`, unless its tasks would decode the same stored chunks again and again. Then it is a grid of whole stored
// chunks, from which a rechunk leads to `wanted`.
Grid grid_for_reading(const StoredSource& source, const Grid& wanted);

}  // namespace shoal
