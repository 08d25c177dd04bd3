// The ways in which JSON spells the fill value of a Zarr array.
#pragma once

#include "storage/zarr/zarr_array.hpp"

namespace shoal {

// Sets `fill` and `has_fill_value` from the metadata. The array has its format and dtype already.
void parse_fill_value(const nlohmann::json& metadata, ZarrArray& array);
nlohmann::json format_fill_value(const ZarrArray& array);

// The array's attributes, with "_FillValue" as a number wherever xarray would mask by it.
std::string attributes_with_mask(const ZarrArray& array);

}  // namespace shoal
