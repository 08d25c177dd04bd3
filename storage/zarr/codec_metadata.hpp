// Between ZarrCodecs and the JSON of either format.
#pragma once

#include "storage/zarr/zarr_array.hpp"

namespace shoal {

// The array has its format, its cell and its dtype already. In format 2, the byte order is left to the caller.
ZarrCodecs parse_codecs(const nlohmann::json& metadata, const ZarrArray& array);
// Adds "codecs" to the metadata, or in format 2 "order", "filters" and "compressor".
void format_codecs(const ZarrArray& array, nlohmann::json& metadata);

}  // namespace shoal
