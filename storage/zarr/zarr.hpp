// What the rest of shoal uses of Zarr for reading.
#pragma once

#include "storage/base/source.hpp"

#include <shoal/contents.hpp>

namespace shoal {

// The texts of its routine are the name of the store, its description, and the metadata without the attributes.
StoredSource open_zarr_source(const std::string& location, const StoreOptions& options);
std::unique_ptr<BoxReader> open_zarr_reader(const Routine& routine, const Box& box,
                                            std::span<const std::int64_t> arguments);
// A WritePart.
void write_zarr_part(const Routine& routine, std::span<const std::int64_t> arguments, const HostBox& values);
Contents inspect_zarr(const std::string& location, const StoreOptions& options);

}  // namespace shoal
