// What must be known of an array's sources before a Zarr array is changed in place.
#pragma once

#include "array/lower/expression.hpp"

#include <set>

namespace shoal {

// Equal for all the spellings of one location. `name` is that of its ObjectStore.
std::string place_of(const std::string& name);

// The places of the Zarr arrays that computing this reads. A start_persist that has not ended may still read any, so
// this waits for those, until the thread's Supervisor wants to stop. It throws if a persisted source is not on this
// cluster.
std::set<std::string> zarr_places_read_by(const Expr& root, std::uint64_t cluster);

}  // namespace shoal
