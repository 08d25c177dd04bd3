// Between values and the bytes of one object of a Zarr array, which is a chunk or a shard. `cell` is the object's box,
// from ZarrArray::cell_at. Errors give the cause, to which the caller adds the object's name.
#pragma once

#include "storage/base/host_box.hpp"
#include "storage/base/scratch_bytes.hpp"
#include "storage/zarr/zarr_array.hpp"

namespace shoal {

// Encodes what `values` has of the cell, and the fill value for the rest of it. Gives nothing if that is all the fill
// value, bit for bit: the object should then be absent.
std::optional<ScratchBytes> encode_cell(const ZarrArray& array, const Box& cell, const HostBox& values);

// Puts a part of the cell in its place in `into`. Damage is Errc::io.
void decode_cell(const ZarrArray& array, const Box& cell, std::span<const std::byte> stored, const Box& part,
                 const HostBox& into);

// A larger object is refused unread.
std::int64_t max_cell_bytes(const ZarrArray& array);

// The same two for a chunk inside a shard, which has these codecs.
void decode_box(const ZarrArray& array, const ZarrCodecs& codecs, const Box& box, std::span<const std::byte> stored,
                const Box& part, const HostBox& into);
std::int64_t max_box_bytes(const ZarrCodecs& codecs, const Dims& shape, DType dtype);

}  // namespace shoal
