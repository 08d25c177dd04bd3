// Between values and the bytes of a chunk that is no shard.
#pragma once

#include "storage/base/host_box.hpp"
#include "storage/base/scratch_bytes.hpp"
#include "storage/zarr/zarr_array.hpp"

namespace shoal {

// Encodes what `values` has of the chunk, and `fill` for the rest. If that is all `fill` and `may_omit` is set, it
// gives nothing.
std::optional<ScratchBytes> encode_chunk(const ZarrCodecs& codecs, DType dtype, const Box& chunk, const HostBox& values,
                                         std::span<const std::byte> fill, bool may_omit);

void decode_chunk(const ZarrCodecs& codecs, DType dtype, const Box& chunk, std::span<const std::byte> stored,
                  const Box& part, const HostBox& into);

}  // namespace shoal
