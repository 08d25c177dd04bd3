// What the tasks of write_zarr_part (zarr.hpp) are told.
#pragma once

#include "core/ir/routine.hpp"

namespace shoal {

class ObjectStore;

// `metadata` is the text of zarr.json or .zarray, and `name` is where the user asked for the array. The tasks take no
// arguments but their boxes, and no two boxes may touch one stored object.
Routine zarr_write_routine(DType dtype, const ObjectStore& store, std::string metadata, std::string permit_key,
                           std::string name);

}  // namespace shoal
