// How an array is stored as Zarr, and which task writes which of the stored objects.
#pragma once

#include "array/lower/grid.hpp"
#include "storage/zarr/zarr_array.hpp"

#include <shoal/storage_options.hpp>

namespace shoal {

// Throws Errc::invalid_argument with the cause, to which the caller adds the location.
ZarrArray zarr_layout(DType dtype, const Grid& grid, int format, const ZarrOptions& options);

// Chunks close to `own`, of which no two touch one stored object. The array lies at `start` among objects of shape
// `cell`, and has elements.
Grid writing_grid(const Grid& own, const Dims& start, const Dims& cell);

}  // namespace shoal
