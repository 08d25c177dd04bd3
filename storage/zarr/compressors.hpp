// The libraries behind zstd, blosc, gzip, zlib and crc32c. Each is loaded when it is first needed.
#pragma once

#include "storage/base/scratch_bytes.hpp"
#include "storage/zarr/zarr_array.hpp"

namespace shoal {

ScratchBytes compress(const ByteCodec& codec, std::span<const std::byte> bytes);
// Returns how many bytes it wrote. Damage, and more than `into` holds, are Errc::io.
std::size_t decompress(ByteCodec::Kind kind, std::span<const std::byte> bytes, Bytes into);

std::uint32_t crc32c_of(std::span<const std::byte> bytes);

}  // namespace shoal
