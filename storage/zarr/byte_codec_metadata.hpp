// Between one ByteCodec and the JSON of either format.
#pragma once

#include "storage/zarr/zarr_array.hpp"

namespace shoal {

// The name may start with "numcodecs.". It throws for any codec that shoal lacks.
ByteCodec parse_byte_codec(std::string_view name, const nlohmann::json& configuration, DType dtype);
nlohmann::json format_byte_codec(const ByteCodec& codec, int format);

}  // namespace shoal
